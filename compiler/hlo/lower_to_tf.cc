#include "compiler/hlo/hlo.h"
#include "compiler/hlo/recipes/lowering.h"
#include "compiler/hlo/respell.h"
#include "compiler/hlo/structure.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"

namespace tenon::compiler::hlo {
namespace {

// Inner ops come before the op around them.
std::vector<mlir::Operation*> OpsIn(FuncOp function) {
  std::vector<mlir::Operation*> ops;
  function.walk([&](mlir::Operation* op) { ops.push_back(op); });
  ops.pop_back();
  return ops;
}

bool IsOurs(mlir::Operation* op) {
  return IsHlo(op) || OpName(op).starts_with("Xla") ||
         op->getName().getDialectNamespace() == "tf_device";
}

// Recipes read constants, before Import has checked them.
absl::Status CheckConstant(mlir::Operation* op) {
  if (!Is(op, "Const")) return absl::OkStatus();
  const auto value = op->getAttrOfType<mlir::TypedAttr>("value");
  if (!value || op->getNumResults() != 1 || DTypeOf(value.getType()) != DTypeOf(op->getResult(0))) {
    return InvalidArgument("its value is missing, or not of its type");
  }
  op->getResult(0).setType(value.getType());
  return absl::OkStatus();
}

// Recipes look at where their operands come from, and into their computations. JAX hides both in
// small functions. Past the limits a call stays, which is slower but as right.
class CallInliner {
 public:
  explicit CallInliner(const mlir::SymbolTable& symbols) : symbols_(symbols) {}

  void Run(FuncOp function) {
    for (int round = 0; round < kMaxRounds; ++round) {
      bool changed = false;
      for (mlir::Operation* op : OpsIn(function)) changed |= Inline(op, function);
      if (!changed) return;
    }
  }

 private:
  static constexpr int kMaxRounds = 16;
  static constexpr int kMaxDepth = 16;

  static int DepthOf(mlir::Operation* op) {
    int depth = 0;
    while ((op = op->getParentOp()) != nullptr) ++depth;
    return depth;
  }

  bool Inline(mlir::Operation* call, FuncOp caller) {
    FuncOp callee = Is(call, "PartitionedCall") ? Lookup(symbols_, call->getAttr("f")) : nullptr;
    if (!callee || callee == caller || callee.isExternal() || budget_ < 0 ||
        call->getNumRegions() > 0 || DepthOf(call) > kMaxDepth) {
      return false;
    }
    budget_ -= std::ssize(OpsIn(callee));
    if (!CheckOrder(callee).ok()) return false;
    mlir::Block& body = callee.front();
    if (!llvm::isa<mlir::func::ReturnOp>(body.back()) ||
        DTypesOf(call->getOperandTypes()) != DTypesOf(body.getArgumentTypes()) ||
        DTypesOf(call->getResultTypes()) != DTypesOf(body.back().getOperandTypes())) {
      return false;
    }
    mlir::OpBuilder builder(call);
    call->replaceAllUsesWith(CloneBody(body, call->getOperands(), builder));
    call->erase();
    return true;
  }

  const mlir::SymbolTable& symbols_;
  int64_t budget_ = 200'000;  // Ops.
};

absl::Status LowerOp(mlir::Operation* op) {
  const Recipe* recipe = FindRecipe(NameOf(op));
  if (recipe == nullptr) return absl::OkStatus();
  if (!HasSupportedTypes(op)) {
    // Under the name of an op that Tenon has, it is the type that gets reported.
    Rename(op, "tf.IdentityN");
    return absl::OkStatus();
  }
  Lowering lowering(op, *recipe);
  const absl::Status status = lowering.Run();
  return status.ok() ? status : At(op, status);
}

}  // namespace

absl::Status LowerToTf(mlir::ModuleOp module) {
  for (mlir::Operation& op : llvm::make_early_inc_range(module.getOps())) {
    if (NameOf(&op) == "sdy.mesh" && op.use_empty()) op.erase();
  }
  const mlir::SymbolTable symbols(module);
  llvm::DenseSet<mlir::Operation*> ours;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (llvm::none_of(OpsIn(function), IsOurs)) continue;
    ours.insert(function);
    TENON_RETURN_IF_ERROR(CheckOrder(function));
    for (mlir::Operation* op : OpsIn(function)) TENON_RETURN_IF_ERROR(Respell(op, symbols));
  }
  if (ours.empty()) return absl::OkStatus();
  CallInliner inliner(symbols);
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (ours.contains(function)) inliner.Run(function);
  }
  RemoveUnreachableFunctions(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!ours.contains(function)) continue;
    for (mlir::Operation* op : OpsIn(function)) {
      TENON_RETURN_IF_ERROR(At(op, CheckConstant(op)));
      TENON_RETURN_IF_ERROR(LowerOp(op));
    }
    if (llvm::isa<mlir::func::ReturnOp>(function.front().back())) UpdateType(function);
  }
  RemoveUnreachableFunctions(module);  // The branches for other platforms may have called some.
  return absl::OkStatus();
}

}  // namespace tenon::compiler::hlo
