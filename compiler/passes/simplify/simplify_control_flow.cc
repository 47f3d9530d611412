// Takes constant branches, and stops values from travelling through control flow for nothing.
#include "compiler/ir/resources.h"
#include "compiler/passes/simplify/simplify.h"
#include "llvm/ADT/BitVector.h"

namespace tenon::compiler {
namespace {

llvm::SmallVector<mlir::Value> Without(mlir::ValueRange values, const llvm::BitVector& dropped) {
  llvm::SmallVector<mlir::Value> kept;
  for (const auto [i, value] : llvm::enumerate(values)) {
    if (!dropped[i]) kept.push_back(value);
  }
  return kept;
}

// The regions must already have stopped yielding the dropped results.
bool DropResults(mlir::Operation* op, mlir::ValueRange operands, const llvm::BitVector& dropped,
                 Rewriter& rewriter) {
  const llvm::SmallVector<mlir::Value> kept = Without(op->getResults(), dropped);
  mlir::Operation* smaller = rewriter.Retype(op, operands, mlir::ValueRange(kept).getTypes());
  for (const auto [result, value] : llvm::zip(kept, smaller->getResults())) {
    rewriter.Replace(result, value);
  }
  return true;
}

// Control flow reads a condition just as ToBool does.
bool SkipToBool(mlir::OpOperand& condition) {
  mlir::Operation* to_bool = Producer(condition.get(), "ToBool");
  if (to_bool != nullptr) condition.set(to_bool->getOperand(0));
  return to_bool != nullptr;
}

mlir::Region* TakenBranch(mlir::Operation* op) {
  const std::optional<Tensor> condition = ConstantOf(op->getOperand(0));
  if (!condition) return nullptr;
  if (Is(op, "IfRegion")) {
    const absl::StatusOr<bool> is_true = IsTrue(*condition);
    return is_true.ok() ? &op->getRegion(*is_true ? 0 : 1) : nullptr;
  }
  if (condition->rank() != 0) return nullptr;
  return &op->getRegion(std::min<uint32_t>(*condition->data<int32_t>(), op->getNumRegions() - 1));
}

bool SimplifyBranches(mlir::Operation* op, Rewriter& rewriter) {
  if (mlir::Region* taken = TakenBranch(op)) {
    return rewriter.Replace(op, HoistBody(taken->front(), op));
  }
  llvm::BitVector dropped(op->getNumResults());
  for (const auto [i, result] : llvm::enumerate(op->getResults())) {
    mlir::Value first = YieldOf(op->getRegion(0))->getOperand(i);
    const auto agrees = [&](mlir::Region& branch) {
      return YieldOf(branch)->getOperand(i) == first && first.getParentRegion() != &branch;
    };
    if (llvm::all_of(op->getRegions(), agrees)) rewriter.Replace(result, first);
    dropped[i] = result.use_empty();
  }
  if (dropped.none()) return Is(op, "IfRegion") && SkipToBool(op->getOpOperand(0));
  for (mlir::Region& branch : op->getRegions()) YieldOf(branch)->eraseOperands(dropped);
  return DropResults(op, op->getOperands(), dropped, rewriter);
}

// The body reads a value that never changes straight from outside the loop.
bool CaptureInvariants(mlir::Operation* loop, Rewriter& rewriter) {
  bool changed = false;
  for (const auto [i, initial] : llvm::enumerate(loop->getOperands())) {
    const mlir::Value next = YieldOf(loop->getRegion(1))->getOperand(i);
    if (next != initial && next != loop->getRegion(1).getArgument(i)) continue;
    for (mlir::Value copy : std::initializer_list<mlir::Value>{loop->getRegion(0).getArgument(i),
                                                               loop->getRegion(1).getArgument(i),
                                                               loop->getResult(i)}) {
      if (!copy.use_empty()) changed = rewriter.Replace(copy, initial);
    }
  }
  return changed;
}

// Drops the carried values that no result, no condition and no effect depends on.
bool DropUnneededValues(mlir::Operation* loop, Rewriter& rewriter) {
  mlir::Block& condition = loop->getRegion(0).front();
  mlir::Block& body = loop->getRegion(1).front();
  llvm::BitVector dropped(loop->getNumResults(), true);
  llvm::DenseSet<mlir::Operation*> needed;
  llvm::SmallVector<mlir::Value> pending;
  const auto need = [&](mlir::Operation* op) {
    if (needed.insert(op).second) pending.append(InputsOf(op));
  };
  for (const auto [i, result] : llvm::enumerate(loop->getResults())) {
    if (!result.use_empty() || !condition.getArgument(i).use_empty()) {
      pending.push_back(body.getArgument(i));
    }
  }
  for (mlir::Operation& op : OpsBeforeYield(body)) {
    if (EffectsOf(&op) > Effects::kReads) need(&op);
  }
  while (!pending.empty()) {
    mlir::Value value = pending.pop_back_val();
    if (value.getParentBlock() != &body) continue;
    const auto argument = llvm::dyn_cast<mlir::BlockArgument>(value);
    if (!argument) {
      need(value.getDefiningOp());
    } else if (dropped[argument.getArgNumber()]) {
      dropped.reset(argument.getArgNumber());
      pending.push_back(body.back().getOperand(argument.getArgNumber()));
    }
  }
  if (dropped.none()) return false;
  body.back().eraseOperands(dropped);
  // What still reads a dropped value is dead, and goes when it is next visited.
  for (unsigned i : dropped.set_bits()) body.getArgument(i).replaceAllUsesWith(loop->getOperand(i));
  condition.eraseArguments(dropped);
  body.eraseArguments(dropped);
  return DropResults(loop, Without(loop->getOperands(), dropped), dropped, rewriter);
}

// A batch takes its captured operands from one of its requests. Only those that are the same in
// every request may be read straight from outside.
bool SinkCapturedConstants(mlir::Operation* op) {
  mlir::Block& body = op->getRegion(0).front();
  llvm::BitVector dropped(op->getNumOperands());
  for (unsigned i = NumBatchedOperands(op); i < op->getNumOperands(); ++i) {
    const mlir::Value operand = op->getOperand(i);
    mlir::Operation* variable = Producer(operand, "VarHandleOp");
    if (IsConstant(operand) ||
        (variable != nullptr && Attr<std::string>(variable, "shared_name") != kAnonymousName)) {
      body.getArgument(i).replaceAllUsesWith(operand);
    }
    dropped[i] = body.getArgument(i).use_empty();
  }
  op->eraseOperands(dropped);
  body.eraseArguments(dropped);
  return dropped.any();
}

}  // namespace

bool SimplifyControlFlow(mlir::Operation* op, Rewriter& rewriter) {
  if (op->getNumRegions() == 0) return false;
  if (Is(op, "BatchFunction")) return SinkCapturedConstants(op);
  if (!Is(op, "WhileRegion")) return SimplifyBranches(op, rewriter);
  const bool skipped = SkipToBool(YieldOf(op->getRegion(0))->getOpOperand(0));
  const bool captured = CaptureInvariants(op, rewriter);
  return DropUnneededValues(op, rewriter) || captured || skipped;
}

}  // namespace tenon::compiler
