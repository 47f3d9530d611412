#include "compiler/passes/patterns/epilogue.h"

#include <algorithm>
#include <cmath>

#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// The constant as one value for each place on the last axis of `x`, if that is how it broadcasts.
std::optional<std::vector<float>> ChannelConstant(mlir::Value constant, mlir::Value x) {
  const std::optional<Tensor> tensor = ConstantOf(constant);
  const PartialShape shape = ShapeOf(x);
  if (!tensor || tensor->dtype() != DType::kFloat32 || !shape || shape->rank() == 0 ||
      shape->back() <= 0 || tensor->rank() > shape->rank()) {
    return std::nullopt;
  }
  const std::span<const float> values = tensor->values<float>();
  if (!AreFinite(values)) return std::nullopt;
  if (values.size() == 1) return std::vector<float>(shape->back(), values[0]);
  if (std::ssize(values) != shape->back() || tensor->shape().back() != shape->back()) {
    return std::nullopt;
  }
  return std::vector<float>(values.begin(), values.end());
}

// Nothing if every factor is so small that it could flush the weights that it is folded into. Some
// may be, as in a batch norm's dead channels.
std::optional<ChannelAffine> Scaling(mlir::Operation* op, const std::vector<float>& factors) {
  const auto is_tiny = [](float factor) { return std::abs(factor) < 0x1p-60f; };
  if (std::ranges::all_of(factors, is_tiny)) return std::nullopt;
  return ChannelAffine{op, factors, {}};
}

}  // namespace

std::optional<ChannelAffine> FindChannelAffine(mlir::Value x) {
  mlir::Operation* op = SoleUser(x);
  if (!IsAnyOf(op, {"Add", "AddV2", "BiasAdd", "Div", "Mul", "RealDiv", "Sub"}))
    return std::nullopt;
  const mlir::Value other = OtherOperand(op, x);
  std::optional<std::vector<float>> values = ChannelConstant(other, x);
  if (!values) return std::nullopt;
  if (IsAnyOf(op, {"Add", "AddV2"})) return ChannelAffine{op, {}, *values};
  if (Is(op, "Mul")) return Scaling(op, *values);
  if (op->getOperand(0) != x) return std::nullopt;
  if (Is(op, "BiasAdd")) {
    const bool on_last_axis = RankOf(x) == 2 || IsLastAxisBiasAdd(op);
    // It does not broadcast, and must go on refusing a bias that does not fit.
    const bool fits = RankOf(x) >= 2 && ShapeOf(other) == Shape{std::ssize(*values)};
    return on_last_axis && fits ? std::optional(ChannelAffine{op, {}, *values}) : std::nullopt;
  }
  if (Is(op, "Sub")) {
    for (float& value : *values) value = -value;
    return ChannelAffine{op, {}, *values};
  }
  for (float& value : *values) value = 1 / value;
  return AreFinite(*values) ? Scaling(op, *values) : std::nullopt;
}

std::optional<ResidualSum> FindResidualSum(mlir::Value x) {
  mlir::Operation* op = SoleUser(x);
  if (!IsAnyOf(op, {"Add", "AddN", "AddV2"}) || op->getNumOperands() != 2) return std::nullopt;
  const mlir::Value other = OtherOperand(op, x);
  return HaveSameShape(x, other) ? std::optional(ResidualSum{op, other}) : std::nullopt;
}

std::optional<AppliedActivation> FindActivation(mlir::Value x) {
  if (mlir::Operation* op = SoleUser(x)) {
    for (const Activation activation :
         {Activation::kRelu, Activation::kRelu6, Activation::kSigmoid, Activation::kTanh}) {
      if (Is(op, NameOf(activation))) return AppliedActivation{op, activation};
    }
  }
  if (mlir::Operation* op = FindGeluTanh(x)) return AppliedActivation{op, Activation::kGeluTanh};
  return std::nullopt;
}

std::string NameOf(Activation activation) {
  return std::string(std::ranges::find(kActivationNames, activation,
                                       &std::pair<std::string_view, Activation>::second)
                         ->first);
}

bool FollowsRelu(mlir::Value x) {
  while (mlir::Operation* op = x.getDefiningOp()) {
    if (IsAnyOf(op, {"Relu", "Relu6"})) return true;
    if (OpName(op).starts_with('_') && !Is(op, "_HloMaxPool")) {
      return Attr<std::string>(op, "activation").starts_with("Relu");
    }
    if (!IsAnyOf(op, {"ExpandDims", "MaxPool", "Pad", "Reshape", "Slice", "SplitV", "Squeeze",
                      "StridedSlice", "Transpose", "_HloMaxPool"})) {
      break;
    }
    x = op->getOperand(0);
  }
  return false;
}

bool AreFinite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

}  // namespace tenon::compiler
