// A variable that only initializers write, and only with constants, is a constant.
#include <map>

#include "compiler/ir/functions.h"
#include "compiler/ir/resources.h"
#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"

namespace tenon::compiler {
namespace {

struct Variable {
  bool is_constant = true;
  mlir::TypedAttr value;  // What was last assigned, while the module is walked.
  std::vector<mlir::Operation*> assignments;
  std::vector<std::pair<mlir::Operation*, mlir::TypedAttr>> reads;
};

// Notes one use of a variable's handle. False if it keeps the variable from being frozen.
bool Record(mlir::OpOperand& use, bool at_load, Variable& variable) {
  mlir::Operation* op = use.getOwner();
  if (use.getOperandNumber() != 0) return false;
  if (Is(op, "AssignVariableOp")) {
    if (!at_load || !IsConstant(op->getOperand(1))) return false;
    const auto value = op->getOperand(1).getDefiningOp()->getAttrOfType<mlir::TypedAttr>("value");
    if (variable.value && variable.value.getType() != value.getType()) return false;
    variable.value = value;
    variable.assignments.push_back(op);
    return true;
  }
  // As a GatherV2's axis, a negative number would count from the end of another shape.
  if (!variable.value || Attr<int64_t>(op, "batch_dims") < 0) return false;
  variable.reads.emplace_back(op, variable.value);
  return IsAnyOf(op, {"VariableShape", "VarIsInitializedOp"}) ||
         (IsAnyOf(op, {"ReadVariableOp", "ResourceGather", "ResourceGatherNd"}) &&
          DTypeOf(op->getResult(0)) == DTypeOf(variable.value.getType()));
}

mlir::Value ReadConstant(mlir::Operation* read, mlir::Value value, Rewriter& rewriter) {
  if (Is(read, "VarIsInitializedOp")) return rewriter.Constant(Tensor::Scalar(true));
  if (Is(read, "VariableShape"))
    return rewriter.Build("Shape", value, {}, DTypeOf(read->getResult(0)));
  if (Is(read, "ResourceGatherNd")) return rewriter.Build("GatherNd", {value, read->getOperand(1)});
  if (!Is(read, "ResourceGather")) return value;
  const auto batch_dims = Attr<int64_t>(read, "batch_dims");
  return rewriter.Build("GatherV2", {value, read->getOperand(1), rewriter.IntScalar(batch_dims)},
                        {{"batch_dims", batch_dims}});
}

bool FreezeOnce(mlir::ModuleOp module) {
  std::map<ResourceKey, Variable> variables;
  const auto scan = [&](FuncOp function, bool is_initializer) {
    function.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
      for (mlir::OpOperand& use : op->getOpOperands()) {
        mlir::Operation* handle = Producer(use.get(), "VarHandleOp");
        if (handle == nullptr) continue;
        const ResourceKey key = ResourceKeyOf(handle);
        Variable& variable = variables[key];
        variable.is_constant &=
            key.second != kAnonymousName &&
            Record(use, is_initializer && op->getParentOp() == function, variable);
      }
    });
  };
  const std::vector<FuncOp> initializers = InitializersOf(module);
  for (FuncOp initializer : initializers) scan(initializer, true);
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!llvm::is_contained(initializers, function)) scan(function, false);
  }

  Rewriter rewriter(module);
  bool changed = false;
  for (const auto& [name, variable] : variables) {
    if (!variable.is_constant) continue;
    for (const auto& [read, value] : variable.reads) {
      rewriter.InsertBefore(read);
      rewriter.SetLocation(read->getLoc());
      rewriter.Replace(read, ReadConstant(read, rewriter.Constant(value), rewriter));
    }
    for (mlir::Operation* assignment : variable.assignments) changed = rewriter.Erase(assignment);
  }
  return changed;
}

}  // namespace

absl::Status FreezeVariables(mlir::ModuleOp module) {
  // One variable's first value may be computed from another's.
  constexpr int kMaxRounds = 8;
  for (int round = 0; round < kMaxRounds && FreezeOnce(module); ++round) {
    TENON_RETURN_IF_ERROR(Simplify(module));
  }
  std::vector<FuncOp> initializers = InitializersOf(module);
  std::erase_if(initializers,
                [](FuncOp function) { return llvm::hasSingleElement(function.front()); });
  SetInitializers(module, initializers);
  RemoveUnreachableFunctions(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
