#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "tenon/op_registry.h"
#include "tenon/plugin.h"
#include "tools/tenon/commands.h"

namespace tenon {
namespace {

constexpr char kPreface[] = R"(# Ops

`tenon ops --markdown > docs/ops.md` writes this page from the op registry. Constants, calls and
control flow are not listed, because the compiler turns them into instructions.

A signature lists operands, then results. `...` marks a list, and `const` an operand that is read
when shapes are worked out, so that a new value means a new plan. `index` is int32 or int64. A name
such as `T` is one type throughout; for a type that an op does not take, the compiler's error lists
those that it does. An attribute without a default is required.
)";

std::string AttributesOf(const OpDef& op) {
  return absl::StrJoin(op.attributes(), ", ", [](std::string* out, const AttributeDef& attribute) {
    *out += attribute.name;
    if (!attribute.required) *out += " = " + ToString(attribute.default_value);
  });
}

void PrintLine(const OpDef& op) {
  std::cout << op.name() << " (" << op.signature() << ')';
  if (!op.attributes().empty()) std::cout << " {" << AttributesOf(op) << '}';
  std::cout << '\n';
}

void PrintPage(const std::vector<const OpDef*>& ops) {
  std::cout << kPreface << "\n| Op | Signature | Attributes |\n|---|---|---|\n";
  for (const OpDef* op : ops) {
    std::cout << "| " << op->name() << " | `" << op->signature() << "` | " << AttributesOf(*op)
              << " |\n";
  }
}

}  // namespace

absl::Status Execute(const OpsCommand& command) {
  TENON_ASSIGN_OR_RETURN(const OpRegistry registry, LoadPlugins(command.plugins));
  std::vector<const OpDef*> ops = registry.All();
  // Only the compiler makes these.
  std::erase_if(ops, [](const OpDef* op) { return op->name().starts_with('_'); });
  if (command.markdown) {
    PrintPage(ops);
  } else {
    for (const OpDef* op : ops) PrintLine(*op);
  }
  return absl::OkStatus();
}

}  // namespace tenon
