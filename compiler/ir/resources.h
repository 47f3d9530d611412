// Telling variables and tables apart.
#ifndef TENON_COMPILER_IR_RESOURCES_H_
#define TENON_COMPILER_IR_RESOURCES_H_

#include <optional>
#include <string>
#include <utility>

#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {

// A container and a shared_name. Ops with one key give handles to one variable or table.
using ResourceKey = std::pair<std::string, std::string>;

inline ResourceKey ResourceKeyOf(mlir::Operation* op) {
  return {Attr<std::string>(op, "container"), Attr<std::string>(op, "shared_name")};
}

// Nothing unless the op, which may be null, makes a named variable or table.
inline std::optional<ResourceKey> NamedResourceOf(mlir::Operation* op) {
  if (op == nullptr || op->getNumOperands() != 0 || op->getNumResults() != 1 ||
      DTypeOf(op->getResult(0)) != DType::kResource) {
    return std::nullopt;
  }
  ResourceKey key = ResourceKeyOf(op);
  if (key.second.empty()) return std::nullopt;
  return key;
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_RESOURCES_H_
