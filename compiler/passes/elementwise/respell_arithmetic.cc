// Replaces float32 arithmetic that is slow, or that cannot be fused, by an equal that is neither.
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/epilogue.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// Multiplying is many times quicker than Pow, and can be fused.
bool ExpandSmallPower(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "Pow") || DTypeOf(op->getResult(0)) != DType::kFloat32) return false;
  const bool cubes = IsScalar(op->getOperand(1), 3);
  if (!cubes && !IsScalar(op->getOperand(1), 2)) return false;
  const mlir::Value square = rewriter.Build("Square", op->getOperand(0));
  return rewriter.Replace(op, cubes ? rewriter.Build("Mul", {square, op->getOperand(0)}) : square);
}

// where(x > 0, x, x * slopes) is a PReLU. Without its booleans it can be fused.
bool ExpandParametricRelu(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"Select", "SelectV2"}) || DTypeOf(op->getResult(0)) != DType::kFloat32)
    return false;
  const mlir::Value x = op->getOperand(1);
  mlir::Operation* test = op->getOperand(0).getDefiningOp();
  mlir::Operation* scaled = FusibleProducer(op->getOperand(2), "Mul");
  if (!IsAnyOf(test, {"Greater", "GreaterEqual"}) || test->getOperand(0) != x ||
      !IsScalar(test->getOperand(1), 0) || scaled == nullptr ||
      !llvm::is_contained(scaled->getOperands(), x) || !HaveSameShape(x, scaled->getResult(0))) {
    return false;
  }
  const mlir::Value slopes = OtherOperand(scaled, x);
  const std::optional<Tensor> values = ConstantOf(slopes);
  if (!values || !AreFinite(values->values<float>())) return false;
  const mlir::Value below = rewriter.Build("Minimum", {x, test->getOperand(1)});
  return rewriter.Replace(op, rewriter.Build("AddV2", {rewriter.Build("Mul", {below, slopes}),
                                                       rewriter.Build("Relu", x)}));
}

// Sum(weights[..., n, 1] * vectors[..., n, m], axis -2), as in pooling with a mask or in a mixture
// of experts, is a product of matrices.
bool MultiplyOutWeightedSum(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "Sum") || DTypeOf(op->getResult(0)) != DType::kFloat32) return false;
  mlir::Operation* product = FusibleProducer(op->getOperand(0), "Mul");
  const int rank = RankOf(op->getOperand(0));
  const std::optional<int64_t> axis = ConstantInt(op->getOperand(1));
  if (product == nullptr || rank < 2 || (axis != -2 && axis != rank - 2)) return false;
  for (const int side : {0, 1}) {
    const mlir::Value weights = product->getOperand(side);
    const mlir::Value vectors = product->getOperand(1 - side);
    if (RankOf(weights) != rank || RankOf(vectors) != rank || ShapeOf(weights)->back() != 1 ||
        !MustBeEqual((*ShapeOf(weights))[rank - 2], (*ShapeOf(vectors))[rank - 2])) {
      continue;
    }
    const mlir::Value sum = rewriter.Build("BatchMatMulV2", {weights, vectors}, {{"adj_x", true}});
    if (Attr<bool>(op, "keep_dims")) return rewriter.Replace(op, sum);
    return rewriter.Replace(
        op, rewriter.Build("Squeeze", sum, {{"squeeze_dims", std::vector<int64_t>{-2}}}));
  }
  return false;
}

}  // namespace

absl::Status RespellArithmetic(mlir::ModuleOp module) {
  ApplyRules(module, {ExpandSmallPower, ExpandParametricRelu, MultiplyOutWeightedSum});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
