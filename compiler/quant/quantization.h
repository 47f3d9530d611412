// What a !quant.uniform type says, and the ops that convert to and from it.
#ifndef TENON_COMPILER_QUANT_QUANTIZATION_H_
#define TENON_COMPILER_QUANT_QUANTIZATION_H_

#include <optional>
#include <vector>

#include "compiler/ir/builder.h"

namespace tenon::compiler::quant {

// The scales and zero points of a tensor: scalars, or vectors along `axis`.
struct Parameters {
  mlir::Value scales;
  mlir::Value zero_points;
  int64_t axis;
};

// Integers of the type `storage` in [min, max], for those that are quantized as `from`.
mlir::Value Requantize(mlir::Value stored, const Parameters& from, const Parameters& to,
                       int64_t min, int64_t max, DType storage, Builder& builder);

// A stored integer stands for (integer - zero point) * scale.
struct Quantization {
  static constexpr int64_t kNoAxis = -1;

  // Nothing unless `type` is a tensor of uniformly quantized elements.
  static std::optional<Quantization> Of(mlir::Type type);

  bool is_per_axis() const { return axis != kNoAxis; }
  bool is_bytes() const { return SizeOf(storage) == 1; }

  // Scalars, or vectors along the axis.
  mlir::Value Scales(Builder& builder) const;
  mlir::Value ZeroPoints(Builder& builder) const;
  Parameters AsParameters(Builder& builder) const {
    return {Scales(builder), ZeroPoints(builder), axis};
  }

  mlir::Value Dequantize(mlir::Value stored, Builder& builder) const;
  mlir::Value Quantize(mlir::Value real, bool ties_to_even, Builder& builder) const;

  friend bool operator==(const Quantization&, const Quantization&) = default;

  DType storage;
  DType expressed;
  int64_t min;
  int64_t max;
  int64_t axis = kNoAxis;
  std::vector<float> scales;
  std::vector<int32_t> zero_points;
};

// `type` with its storage integers, or its floats, in place of quantized elements.
mlir::Type StorageTypeOf(mlir::Type type);
mlir::Type ExpressedTypeOf(mlir::Type type);

// The scales of the int32 sums of a product, whose channels lie along `axis`. Nothing unless the
// operands are 8-bit, and only the weights have a scale for each channel.
std::optional<Quantization> QuantizationOfSums(const std::optional<Quantization>& input,
                                               const std::optional<Quantization>& weights,
                                               int64_t axis);

// A product with a float operand, which is quantized anew for each place on its first axis.
struct HybridProduct {
  HybridProduct(mlir::Value x, bool symmetric, Builder& builder);

  // The floats for `sums`, which has `rank` axes and its channels last.
  mlir::Value Finish(mlir::Value sums, int rank, mlir::Value weight_scales, bool per_channel,
                     Builder& builder) const;

  mlir::Value stored;
  mlir::Value scales;
  mlir::Value zero_points;
};

// An int32 zero for each of `scales`.
mlir::Value ZerosFor(mlir::Value scales, Builder& builder);

}  // namespace tenon::compiler::quant

#endif  // TENON_COMPILER_QUANT_QUANTIZATION_H_
