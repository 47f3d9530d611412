// Telling variables and tables apart.
#ifndef TENON_COMPILER_IR_RESOURCES_H_
#define TENON_COMPILER_IR_RESOURCES_H_

#include <optional>
#include <string>
#include <utility>

#include "compiler/ir/attributes.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {

// A VarHandleOp with this shared_name makes a new variable each time it runs.
inline constexpr llvm::StringLiteral kAnonymousName = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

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

// Such a resource belongs to its node, so it needs a name before anything copies that node.
inline bool MakesUnnamedResource(mlir::Operation* op) {
  return Declares(DefOf(op), "shared_name") && Attr<std::string>(op, "shared_name").empty();
}

// Names it after its node if the op asks for that and the node has a name, and else `otherwise`.
inline void NameResource(mlir::Operation* op, const std::string& otherwise) {
  const std::string node =
      AttributeReader(op).Flag("use_node_name_sharing") ? UserNameOf(op->getLoc()) : "";
  op->setAttr("shared_name",
              mlir::StringAttr::get(op->getContext(), node.empty() ? otherwise : node));
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_RESOURCES_H_
