// Turns an Einsum that is a dense layer, as Keras's attention and EinsumDense write theirs, into a
// product with one constant matrix. Later passes pack that and fuse it like any other.
#include <algorithm>
#include <optional>

#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"
#include "ops/nn/einsum_equation.h"

namespace tenon::compiler {
namespace {

// The input is [rows..., terms...], and the result [rows..., units...].
struct DenseEinsum {
  int row_rank;
  Shape terms;
  Shape units;
  Ints weight_axes;  // Transposes the weights to [terms..., units...].
};

bool AreDistinct(Ints labels) {
  std::ranges::sort(labels);
  return std::ranges::adjacent_find(labels) == labels.end();
}

std::optional<DenseEinsum> MatchDense(const std::string& text, const Shape& x,
                                      const Shape& weights) {
  const absl::StatusOr<EinsumEquation> equation = EinsumEquation::Parse(text, 2);
  const Shape shapes[] = {x, weights};
  const absl::StatusOr<EinsumAxes> axes =
      equation.ok() ? equation->Apply(shapes) : equation.status();
  if (!axes.ok()) return std::nullopt;
  const Ints& input = axes->operands[0];
  const Ints& weight = axes->operands[1];
  const auto [first_term, first_unit] = std::ranges::mismatch(input, axes->result);
  Ints arranged(first_term, input.end());
  arranged.insert(arranged.end(), first_unit, axes->result.end());
  Ints all(input.begin(), first_term);
  const int row_rank = static_cast<int>(all.size());
  all.insert(all.end(), arranged.begin(), arranged.end());
  if (row_rank == 0 || !AreDistinct(all) || !std::ranges::is_permutation(arranged, weight)) {
    return std::nullopt;
  }
  DenseEinsum dense = {.row_rank = row_rank};
  for (const int64_t label : arranged) {
    const auto axis = static_cast<int>(std::ranges::find(weight, label) - weight.begin());
    dense.weight_axes.push_back(axis);
    (row_rank + dense.terms.rank() < x.rank() ? dense.terms : dense.units).Append(weights[axis]);
  }
  // A Reshape would hide a size that turns out wrong, or that has to be broadcast.
  return x.Slice(row_rank) == dense.terms ? std::optional(dense) : std::nullopt;
}

// Gives `value` the first `row_rank` sizes of `x`, and then `tail`.
mlir::Value WithTail(mlir::Value value, mlir::Value x, int row_rank, const Shape& tail,
                     Rewriter& rewriter) {
  llvm::SmallVector<mlir::Value> sizes;
  for (int axis = 0; axis < row_rank; ++axis) {
    sizes.push_back(rewriter.SizeOfAxis(x, axis, DType::kInt64));
  }
  for (const int64_t size : tail) sizes.push_back(rewriter.IntScalar(size, DType::kInt64));
  return rewriter.Build("Reshape", {value, rewriter.Build("Pack", sizes)});
}

bool LowerDenseEinsum(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "Einsum") || op->getNumOperands() != 2) return false;
  const mlir::Value x = op->getOperand(0);
  const std::optional<Tensor> weights = ConstantOf(op->getOperand(1));
  if (!weights || weights->dtype() != DType::kFloat32 || !ShapeOf(x)) return false;
  const std::optional<DenseEinsum> dense =
      MatchDense(Attr<std::string>(op, "equation"), *ShapeOf(x), weights->shape());
  if (!dense) return false;
  const Shape matrix = {dense->terms.num_elements(), dense->units.num_elements()};
  const mlir::Value turned = rewriter.Transpose(op->getOperand(1), dense->weight_axes);
  const mlir::Value flat = rewriter.Build(
      "Reshape", {turned, rewriter.IntVector({matrix[0], matrix[1]}, DType::kInt64)});
  const mlir::Value rows =
      dense->terms.rank() == 1 ? x : WithTail(x, x, dense->row_rank, {matrix[0]}, rewriter);
  const mlir::Value product = rewriter.Build("BatchMatMulV2", {rows, flat});
  return rewriter.Replace(op, dense->units.rank() == 1
                                  ? product
                                  : WithTail(product, x, dense->row_rank, dense->units, rewriter));
}

}  // namespace

absl::Status LowerEinsums(mlir::ModuleOp module) {
  // Simplifying folds the new ops on the weights.
  return ApplyRules(module, {LowerDenseEinsum}) ? Simplify(module) : absl::OkStatus();
}

}  // namespace tenon::compiler
