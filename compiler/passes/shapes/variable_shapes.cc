#include "compiler/passes/shapes/variable_shapes.h"

#include "compiler/ir/ops.h"
#include "compiler/ir/resources.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// Whether the op neither passes the handle on, nor gives the variable a shape unseen.
bool IsUnderstood(mlir::OpOperand& use) {
  mlir::Operation* op = use.getOwner();
  if (Is(op, "AssignVariableOp")) return use.getOperandNumber() == 0;
  return IsAnyOf(op, {"ReadVariableOp", "AssignAddVariableOp", "AssignSubVariableOp",
                      "VariableShape", "VarIsInitializedOp"}) ||
         llvm::any_of(std::array{"ResourceApply", "ResourceGather", "ResourceScatter"},
                      [&](const char* family) { return OpName(op).starts_with(family); });
}

}  // namespace

PartialShape Join(const PartialShape& a, const PartialShape& b) {
  if (!a || !b || a->rank() != b->rank()) return std::nullopt;
  Shape joined = *a;
  for (int axis = 0; axis < joined.rank(); ++axis) {
    if (!MustBeEqual((*a)[axis], (*b)[axis])) joined[axis] = kUnknownSize;
  }
  return joined;
}

VariableShapes::VariableShapes(mlir::ModuleOp module) {
  module.walk([&](mlir::Operation* op) {
    if (Is(op, "VarHandleOp") && !llvm::all_of(op->getUses(), IsUnderstood)) {
      Assign(op->getResult(0), std::nullopt);
    }
  });
}

VariableShapes::Variable* VariableShapes::Find(mlir::Value handle) {
  mlir::Operation* op = Producer(handle, "VarHandleOp");
  if (op == nullptr) return nullptr;
  const auto [container, name] = ResourceKeyOf(op);
  return &variables_[{container, name, name == kAnonymousName ? op : nullptr}];
}

void VariableShapes::Assign(mlir::Value handle, const PartialShape& shape) {
  Variable* variable = Find(handle);
  if (variable == nullptr) return;
  // The name of a size means nothing in another request.
  const PartialShape joined =
      WithoutNames(variable->is_assigned ? Join(variable->shape, shape) : shape);
  revised_ |= variable->was_read && joined != variable->shape;
  variable->is_assigned = true;
  variable->shape = joined;
}

PartialShape VariableShapes::Read(mlir::Value handle) {
  Variable* variable = Find(handle);
  if (variable == nullptr || !variable->is_assigned) return std::nullopt;
  variable->was_read = true;
  return variable->shape;
}

}  // namespace tenon::compiler
