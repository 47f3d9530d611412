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
such as `T` is one type throughout: one of those under Types, or else any number, bool or string.
`numbers` are the `integers` of 8 to 64 bits, the `floats` (float16, bfloat16, float32 and float64)
and the two `complex` types. An attribute without a default is required.

`Add` and `ScatterNd` also take strings, and `AddN` and `ZerosLike` tensor lists.

## Differences from TensorFlow

| Op | In Tenon |
|---|---|
| `Print`, `PrintV2` | They print nothing |
| `Mfcc` | It refuses an `upper_frequency_limit` that the spectrogram does not reach, where TensorFlow gives zeros |
| `UnicodeDecode`, `UnicodeTranscode` | Encodings other than UTF, Latin-1 and ASCII come from the C library's iconv, whose tables can differ from ICU's in rare characters |
| `UnicodeScript` | Characters newer than libunistring's version of Unicode have the script Unknown |
| `MutableDenseHashTableV2` | Keys are scalars, and an export leaves out the free buckets |
| `RaggedTensorToVariant` | A batch of variants is a vector, which only list ops, `Shape`, `Size`, `Rank` and `RaggedTensorFromVariant` read |
| `ApproxTopK` | It finds the largest elements along the last axis, exactly |
| `Svd`, `MatrixSolveLs` | They use Jacobi's method, which is slow beyond a hundred or so columns |
| `Svd`, `SelfAdjointEigV2` | A vector may have the opposite sign, which is as right |

## Every op
)";

std::string AttributesOf(const OpDef& op) {
  return absl::StrJoin(op.attributes(), ", ", [](std::string* out, const AttributeDef& attribute) {
    *out += attribute.name;
    if (!attribute.required) *out += " = " + ToString(attribute.default_value);
  });
}

// Whole classes of types go by the names in the preface.
std::string NamesOf(TypeSet types) {
  constexpr std::pair<const char*, TypeSet> kClasses[] = {{"numbers", kNumberTypes},
                                                          {"integers", kIntegerTypes},
                                                          {"floats", kFloatTypes},
                                                          {"complex", kComplexTypes}};
  std::vector<std::string> names;
  for (const auto& [name, members] : kClasses) {
    if ((members - types).bits != 0) continue;
    names.emplace_back(name);
    types = types - members;
  }
  for (int i = 0; i < kNumDTypes; ++i) {
    if (types.contains(static_cast<DType>(i))) names.emplace_back(NameOf(static_cast<DType>(i)));
  }
  return absl::StrJoin(names, ", ");
}

std::string TypesOf(const OpDef& op) {
  return absl::StrJoin(op.constraints(), "; ", [](std::string* out, const auto& constraint) {
    *out += constraint.first + ": " + NamesOf(constraint.second);
  });
}

void PrintLine(const OpDef& op) {
  std::cout << op.name() << " (" << op.signature() << ')';
  if (!op.constraints().empty()) std::cout << " [" << TypesOf(op) << ']';
  if (!op.attributes().empty()) std::cout << " {" << AttributesOf(op) << '}';
  std::cout << '\n';
}

void PrintPage(const std::vector<const OpDef*>& ops) {
  std::cout << kPreface << "\n| Op | Signature | Types | Attributes |\n|---|---|---|---|\n";
  for (const OpDef* op : ops) {
    std::cout << "| " << op->name() << " | `" << op->signature() << "` | " << TypesOf(*op) << " | "
              << AttributesOf(*op) << " |\n";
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
