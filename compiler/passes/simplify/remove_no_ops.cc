// Drops ops whose results are their operands.
#include "compiler/ir/slices.h"
#include "compiler/passes/patterns/spellings.h"
#include "compiler/passes/simplify/simplify.h"

namespace tenon::compiler {
namespace {

// Whether `operand` is all `number`, and cannot make the other operand broadcast or fail.
bool IsNeutral(mlir::Operation* op, int operand, double number) {
  if (UniformValue(op->getOperand(operand)) != number) return false;
  const Shape neutral = *ShapeOf(op->getOperand(operand));
  const PartialShape other = ShapeOf(op->getOperand(1 - operand));
  if (neutral.rank() == 0) return true;
  return other && other->rank() >= neutral.rank() &&
         llvm::all_of(llvm::zip(neutral, other->Slice(other->rank() - neutral.rank())),
                      [](auto sizes) {
                        return std::get<0>(sizes) == 1 || std::get<0>(sizes) == std::get<1>(sizes);
                      });
}

mlir::Value UnchangedByArithmetic(mlir::Operation* op) {
  const bool adds = IsAnyOf(op, {"Add", "AddV2", "LogicalOr"});
  const bool multiplies = IsAnyOf(op, {"Mul", "LogicalAnd"});
  if ((adds || Is(op, "Sub")) && IsNeutral(op, 1, 0)) return op->getOperand(0);
  if ((multiplies || IsAnyOf(op, {"RealDiv", "Div", "Pow"})) && IsNeutral(op, 1, 1)) {
    return op->getOperand(0);
  }
  if ((adds && IsNeutral(op, 0, 0)) || (multiplies && IsNeutral(op, 0, 1)))
    return op->getOperand(1);
  if (IsAnyOf(op, {"LogicalAnd", "LogicalOr", "Minimum", "Maximum"}) &&
      op->getOperand(0) == op->getOperand(1)) {
    return op->getOperand(0);
  }
  // dynamic_rnn bounds its loop by min(steps, max(1, steps)).
  mlir::Operation* larger = Is(op, "Minimum") ? Producer(op->getOperand(1), "Maximum") : nullptr;
  if (larger != nullptr && llvm::is_contained(larger->getOperands(), op->getOperand(0)) &&
      RankOf(op->getResult(0)) == 0 && kIndexTypes.contains(DTypeOf(op->getResult(0)))) {
    return op->getOperand(0);
  }
  return nullptr;
}

bool LeavesFirstOperand(mlir::Operation* op) {
  const mlir::Value input = op->getOperand(0);
  const mlir::Value result = op->getResult(0);
  if (IsAnyOf(op, {"Cast", "Bitcast"})) return DTypeOf(input) == DTypeOf(result);
  if (Is(op, "AddN")) return op->getNumOperands() == 1;
  if (Is(op, "ToBool")) return DTypeOf(input) == DType::kBool && RankOf(input) == 0;
  if (Is(op, "EnsureShape")) {
    const PartialShape wanted = Attr<PartialShape>(op, "shape");
    const PartialShape shape = ShapeOf(input);
    const auto holds = [](int64_t want, int64_t size) { return !IsKnown(want) || want == size; };
    return !wanted || (shape && std::ranges::equal(*wanted, *shape, holds));
  }
  if (!HaveSameShape(input, result)) return false;
  if (const std::optional<AxisSlice> slice = AxisSliceOf(op))
    return slice->axis == AxisSlice::kWhole;
  // With operands that are not constant, the op might have failed instead.
  if (!llvm::all_of(op->getOperands().drop_front(), IsConstant)) return false;
  if (const std::optional<Ints> axes = PermutationOf(op)) return llvm::is_sorted(*axes);
  if (Is(op, "ConcatV2")) return op->getNumOperands() == 2;
  return IsAnyOf(op, {"Reshape", "BroadcastTo", "Tile", "Pad", "PadV2", "Squeeze"});
}

}  // namespace

bool RemoveNoOps(mlir::Operation* op, Rewriter& rewriter) {
  if (DefOf(op) == nullptr) return false;
  if (IsAnyOf(op, {"Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot",
                   "PlaceholderWithDefault", "DeepCopy", "GuaranteeConst"}) &&
      DTypesOf(op->getOperandTypes()) == DTypesOf(op->getResultTypes())) {
    return rewriter.Replace(op, op->getOperands());
  }
  if (op->getNumOperands() == 0 || op->getNumResults() != 1) return false;
  const mlir::Value same = LeavesFirstOperand(op) ? op->getOperand(0) : UnchangedByArithmetic(op);
  return same && rewriter.Replace(op, same);
}

}  // namespace tenon::compiler
