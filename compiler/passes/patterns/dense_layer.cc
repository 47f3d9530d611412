#include "compiler/passes/patterns/dense_layer.h"

#include <algorithm>
#include <vector>

#include "ops/engines/gemm.h"

namespace tenon::compiler {

absl::StatusOr<Tensor> PackWeights(const Tensor& matrix, bool transpose) {
  const int64_t k = matrix.shape()[transpose ? 1 : 0];
  const int64_t n = matrix.shape()[transpose ? 0 : 1];
  TENON_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(DType::kFloat32, {k, n}));
  PackPanels(matrix.data<float>(), k, n, transpose ? 1 : n, transpose ? k : 1,
             packed.mutable_data<float>());
  return packed;
}

absl::StatusOr<Tensor> UnpackWeights(const Tensor& packed) {
  const int64_t k = packed.shape()[0];
  const int64_t n = packed.shape()[1];
  TENON_ASSIGN_OR_RETURN(Tensor matrix, Tensor::Allocate(DType::kFloat32, {k, n}));
  const float* from = packed.data<float>();
  for (int64_t column = 0; column < n; column += kPanelColumns) {
    const int64_t width = std::min(kPanelColumns, n - column);
    for (int64_t row = 0; row < k; ++row, from += width) {
      std::copy_n(from, width, matrix.mutable_data<float>() + row * n + column);
    }
  }
  return matrix;
}

std::optional<DenseLayer> DenseLayer::Of(mlir::Operation* op) {
  if (!Is(op, "_PackedMatMul") || !Bind(op).ok()) return std::nullopt;
  DenseLayer layer = {.x = op->getOperand(0),
                      .weights = op->getOperand(1),
                      .activation = Attr<std::string>(op, "activation"),
                      .skip_zeros = Attr<bool>(op, "skip_zeros")};
  const std::optional<Tensor> weights = ConstantOf(layer.weights);
  if (!weights || weights->rank() != 2 || ShapeOf(layer.weights) != weights->shape() ||
      RankOf(layer.x) < 1) {
    return std::nullopt;
  }
  unsigned next = 2;
  if (Attr<bool>(op, "has_bias")) layer.bias = op->getOperand(next++);
  if (next < op->getNumOperands()) layer.residual = op->getOperand(next);
  return layer;
}

mlir::Value DenseLayer::Build(Rewriter& rewriter) const {
  llvm::SmallVector<mlir::Value, 4> operands = {x, weights};
  Attributes attributes;
  if (bias) {
    operands.push_back(bias);
    attributes.push_back({"has_bias", true});
  }
  if (residual) operands.push_back(residual);
  if (has_activation()) attributes.push_back({"activation", activation});
  if (skip_zeros) attributes.push_back({"skip_zeros", true});
  return rewriter.Build("_PackedMatMul", operands, attributes);
}

std::optional<Tensor> DenseLayer::ConstantBias() const {
  if (bias) return ShapeOf(bias) == Shape{units()} ? ConstantOf(bias) : std::nullopt;
  absl::StatusOr<Tensor> zeros = Tensor::FromValues<float>({units()}, std::vector<float>(units()));
  return zeros.ok() ? std::optional(*std::move(zeros)) : std::nullopt;
}

}  // namespace tenon::compiler
