// The meanings of tfl ops, in tf ops.
#ifndef TENON_COMPILER_TFL_LOWER_H_
#define TENON_COMPILER_TFL_LOWER_H_

#include <cmath>
#include <string_view>

#include "compiler/quant/node.h"

namespace tenon::compiler::tfl {

using quant::Lowered;
using quant::Node;

// The ops inside its regions must have been lowered.
Lowered Lower(Node& node);

// Erases each tfl.no_value that lowering has left without a use.
void EraseAbsentValues(mlir::ModuleOp module);

// What follows is for the files of this folder. Each lowering is given a node with the right number
// of operands and one result.

// On a constant: TensorFlow Lite keeps what an op writes into that tensor for the next call.
inline constexpr llvm::StringLiteral kIsVariable = "tfl.is_variable";

struct Activation {
  mlir::Value Apply(Node& node, mlir::Value x) const;
  bool is_none() const { return op.empty(); }

  std::string_view name;
  std::string_view op;
  bool only_clips = true;  // Then to these limits.
  float min = -INFINITY;
  float max = INFINITY;
};

// The node's fused_activation_function, which has been checked.
Activation ActivationOf(Node& node);
mlir::Value Clip(Node& node, mlir::Value x, float min, float max);

// These take quantized operands as they are, and apply their own activation.
absl::StatusOr<mlir::Value> BatchMatMul(Node& node);
absl::StatusOr<mlir::Value> Conv2D(Node& node);
absl::StatusOr<mlir::Value> DepthwiseConv2D(Node& node);
absl::StatusOr<mlir::Value> FullyConnected(Node& node);

absl::StatusOr<mlir::Value> AveragePool2D(Node& node);
absl::StatusOr<mlir::Value> MaxPool2D(Node& node);
absl::StatusOr<mlir::Value> Conv3D(Node& node);
absl::StatusOr<mlir::Value> Conv3DTranspose(Node& node);
absl::StatusOr<mlir::Value> TransposeConv(Node& node);

absl::StatusOr<mlir::Value> Lstm(Node& node);
absl::StatusOr<mlir::Value> SequenceLstm(Node& node);

// These check their own operands and results.
Lowered Custom(Node& node);
Lowered CustomTf(Node& node);

}  // namespace tenon::compiler::tfl

#endif  // TENON_COMPILER_TFL_LOWER_H_
