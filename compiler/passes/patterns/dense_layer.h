// _PackedMatMul, as the passes that make and change it see it.
#ifndef TENON_COMPILER_PASSES_PATTERNS_DENSE_LAYER_H_
#define TENON_COMPILER_PASSES_PATTERNS_DENSE_LAYER_H_

#include <optional>
#include <string>

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

// Between a float32 matrix, or its transpose, and the same shape in the order of PackPanels.
absl::StatusOr<Tensor> PackWeights(const Tensor& matrix, bool transpose = false);
absl::StatusOr<Tensor> UnpackWeights(const Tensor& packed);

struct DenseLayer {
  // Nothing unless `op` is a valid _PackedMatMul with one matrix of constant weights.
  static std::optional<DenseLayer> Of(mlir::Operation* op);

  mlir::Value Build(Rewriter& rewriter) const;

  int64_t inputs() const { return (*ShapeOf(weights))[0]; }
  int64_t units() const { return ShapeOf(weights)->back(); }
  bool has_activation() const { return activation != "None"; }
  // Zeros if there is no bias, and nothing if it is not a constant.
  std::optional<Tensor> ConstantBias() const;

  mlir::Value x;
  mlir::Value weights;
  mlir::Value bias;      // May be null.
  mlir::Value residual;  // May be null.
  std::string activation = "None";
  bool skip_zeros = false;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PATTERNS_DENSE_LAYER_H_
