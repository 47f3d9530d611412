#include "compiler/quant/quantization.h"

#include <algorithm>

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

namespace tenon::compiler::quant {
namespace {

// Narrower integers are stored in the next wider type.
DType StorageOf(mlir::quant::QuantizedType type) {
  const unsigned bits = type.getStorageTypeIntegralWidth();
  if (bits <= 8) return type.isSigned() ? DType::kInt8 : DType::kUint8;
  if (bits <= 16) return type.isSigned() ? DType::kInt16 : DType::kUint16;
  return type.isSigned() ? DType::kInt32 : DType::kInvalid;
}

template <typename T>
mlir::Value ParameterConstant(const std::vector<T>& values, bool is_vector, Builder& builder) {
  const mlir::Type type =
      TensorTypeOf(builder.context(), kDTypeOf<T>, is_vector ? Shape{std::ssize(values)} : Shape{});
  return builder.Constant(
      mlir::DenseElementsAttr::get(llvm::cast<mlir::ShapedType>(type), llvm::ArrayRef(values)));
}

mlir::Type WithElements(mlir::Type type, DType Quantization::* which) {
  const std::optional<Quantization> quantization = Quantization::Of(type);
  return quantization ? TensorTypeOf(type.getContext(), *quantization.*which, ShapeOf(type)) : type;
}

}  // namespace

std::optional<Quantization> Quantization::Of(mlir::Type type) {
  const auto tensor = llvm::dyn_cast<mlir::TensorType>(type);
  const auto element = llvm::dyn_cast_if_present<mlir::quant::QuantizedType>(
      tensor ? tensor.getElementType() : nullptr);
  if (!llvm::isa_and_present<mlir::quant::UniformQuantizedType,
                             mlir::quant::UniformQuantizedPerAxisType>(element)) {
    return std::nullopt;
  }
  Quantization result = {StorageOf(element), DTypeOf(element.getExpressedType()),
                         element.getStorageTypeMin(), element.getStorageTypeMax()};
  if (const auto whole = llvm::dyn_cast<mlir::quant::UniformQuantizedType>(element)) {
    result.scales = {static_cast<float>(whole.getScale())};
    result.zero_points = {static_cast<int32_t>(whole.getZeroPoint())};
  } else {
    const auto sliced = llvm::cast<mlir::quant::UniformQuantizedPerAxisType>(element);
    result.axis = sliced.getQuantizedDimension();
    result.scales.assign(sliced.getScales().begin(), sliced.getScales().end());
    result.zero_points.assign(sliced.getZeroPoints().begin(), sliced.getZeroPoints().end());
  }
  if (result.storage == DType::kInvalid || !kFloatTypes.contains(result.expressed) ||
      result.scales.empty() || result.scales.size() != result.zero_points.size()) {
    return std::nullopt;
  }
  return result;
}

mlir::Value Quantization::Scales(Builder& builder) const {
  return ParameterConstant(scales, is_per_axis(), builder);
}

mlir::Value Quantization::ZeroPoints(Builder& builder) const {
  return ParameterConstant(zero_points, is_per_axis(), builder);
}

mlir::Value Quantization::Dequantize(mlir::Value stored, Builder& builder) const {
  const mlir::Value real =
      builder.Build("UniformDequantize", {stored, Scales(builder), ZeroPoints(builder)},
                    {{"quantization_axis", axis}}, DType::kFloat32);
  return builder.Cast(real, expressed);
}

mlir::Value Quantization::Quantize(mlir::Value real, bool ties_to_even, Builder& builder) const {
  return builder.Build("_Quantize",
                       {builder.Cast(real, DType::kFloat32), Scales(builder), ZeroPoints(builder)},
                       {{"quantization_axis", axis},
                        {"quantization_min_val", min},
                        {"quantization_max_val", max},
                        {"round_mode", ties_to_even ? "HALF_TO_EVEN" : "HALF_AWAY_FROM_ZERO"}},
                       storage);
}

mlir::Value Requantize(mlir::Value stored, const Parameters& from, const Parameters& to,
                       int64_t min, int64_t max, DType storage, Builder& builder) {
  return builder.Build("UniformRequantize",
                       {stored, from.scales, from.zero_points, to.scales, to.zero_points},
                       {{"input_quantization_axis", from.axis},
                        {"output_quantization_axis", to.axis},
                        {"output_quantization_min_val", min},
                        {"output_quantization_max_val", max}},
                       storage);
}

mlir::Type StorageTypeOf(mlir::Type type) { return WithElements(type, &Quantization::storage); }
mlir::Type ExpressedTypeOf(mlir::Type type) { return WithElements(type, &Quantization::expressed); }

std::optional<Quantization> QuantizationOfSums(const std::optional<Quantization>& input,
                                               const std::optional<Quantization>& weights,
                                               int64_t axis) {
  if (!input || !weights || !input->is_bytes() || !weights->is_bytes() || input->is_per_axis()) {
    return std::nullopt;
  }
  Quantization sums = {DType::kInt32,
                       input->expressed,
                       INT32_MIN,
                       INT32_MAX,
                       weights->is_per_axis() ? axis : Quantization::kNoAxis,
                       weights->scales};
  for (float& scale : sums.scales) scale *= input->scales.front();
  sums.zero_points.resize(sums.scales.size());
  return sums;
}

HybridProduct::HybridProduct(mlir::Value x, bool symmetric, Builder& builder) {
  mlir::Operation* rows = builder.BuildOp("_QuantizeRows", x, {{"symmetric", symmetric}},
                                          {DType::kInt8, DType::kFloat32, DType::kInt32});
  stored = rows->getResult(0);
  scales = rows->getResult(1);
  zero_points = rows->getResult(2);
}

mlir::Value HybridProduct::Finish(mlir::Value sums, int rank, mlir::Value weight_scales,
                                  bool per_channel, Builder& builder) const {
  const mlir::Value scaled = builder.Build(
      "UniformDequantize", {sums, weight_scales, ZerosFor(weight_scales, builder)},
      {{"quantization_axis", per_channel ? int64_t{rank - 1} : Quantization::kNoAxis}},
      DType::kFloat32);
  mlir::Value column = scales;
  for (int axis = 1; axis < rank; ++axis) {
    column = builder.Build("ExpandDims", {column, builder.IntScalar(axis)});
  }
  return builder.Build("Mul", {scaled, column});
}

mlir::Value ZerosFor(mlir::Value scales, Builder& builder) {
  return builder.Cast(builder.Build("ZerosLike", scales), DType::kInt32);
}

}  // namespace tenon::compiler::quant
