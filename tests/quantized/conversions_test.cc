// Quantizing and dequantizing: against plain formulas on every SIMD target, and at their edges.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

Tensor Float(float value) { return Tensor::Scalar(value); }

Attributes WithLimits(Attributes attributes, const std::string& prefix = "") {
  attributes.push_back({prefix + "quantization_min_val", int64_t{-127}});
  attributes.push_back({prefix + "quantization_max_val", int64_t{127}});
  return attributes;
}

void CheckUniformOps(std::mt19937& random) {
  Shape shape;
  for (int axis = 0; axis < 3; ++axis) shape.Append(static_cast<int64_t>(1 + random() % 37));
  const int axis = static_cast<int>(random() % 4) - 1;
  const Shape each = axis < 0 ? Shape{} : Shape{shape[axis]};
  const Tensor x = RandomTensor(shape, random);
  Tensor scales = RandomTensor(each, random);
  for (float& scale : scales.mutable_values<float>()) scale = 0.005f + std::abs(scale) / 50;
  Tensor zeros = *Tensor::Allocate(DType::kInt32, each);
  for (int32_t& zero : zeros.mutable_values<int32_t>()) zero = static_cast<int>(random() % 41) - 20;

  Tensor codes = *Tensor::Allocate(DType::kInt8, shape);
  Tensor rescaled = *codes.Clone();
  Tensor reals = *x.Clone();
  for (int64_t i = 0; i < x.num_elements(); ++i) {
    const int64_t channel = axis < 0 ? 0 : i / shape.Product(axis + 1, 3) % shape[axis];
    const float scale = scales.data<float>()[channel];
    const int32_t zero = zeros.data<int32_t>()[channel];
    const int code = std::clamp(
        static_cast<int>(std::floor(x.data<float>()[i] * (1 / scale) + 0.5f)) + zero, -127, 127);
    codes.mutable_data<int8_t>()[i] = static_cast<int8_t>(code);
    reals.mutable_data<float>()[i] = static_cast<float>(code - zero) * scale;
    rescaled.mutable_data<int8_t>()[i] = static_cast<int8_t>(
        std::clamp(std::floor((code - zero) * (64.0 * scale) + 0.5) + 3, -127.0, 127.0));
  }
  const Attributes along = {{"quantization_axis", int64_t{axis}}};
  EXPECT_TRUE(Same(
      Apply("UniformQuantize", {x, scales, zeros}, {WithLimits(along), {DType::kInt8}, 2}), codes));
  EXPECT_TRUE(Same(
      Apply("UniformDequantize", {codes, scales, zeros}, {along, {DType::kFloat32}, 2}), reals));
  EXPECT_TRUE(
      Same(Apply("UniformRequantize", {codes, scales, zeros, Float(1.0f / 64), Tensor::Scalar(3)},
                 {WithLimits({{"input_quantization_axis", int64_t{axis}}}, "output_")}),
           rescaled));
}

TEST(UniformTest, MatchesPlainFormulasAlongAnyAxis) {
  for (const simd::Target target : simd::SupportedTargets()) {
    const simd::ScopedTarget scope(target);
    std::mt19937 random(4);
    for (int trial = 0; trial < 24; ++trial) CheckUniformOps(random);
  }
}

TEST(UniformTest, EachDialectHasItsOwnTies) {
  const auto quantize = [](const char* op, Attributes attributes) {
    return ValuesOf<int8_t>(
        Apply(op, {Vector({-0.75f, 0.25f, 0.75f, 1e30f, kNan}), Float(0.5f), Tensor::Scalar(1)},
              {WithLimits(std::move(attributes)), {DType::kInt8}}));
  };
  using testing::ElementsAre;
  EXPECT_THAT(quantize("UniformQuantize", {}), ElementsAre(0, 2, 3, 127, -127));
  EXPECT_THAT(quantize("_Quantize", {}), ElementsAre(0, 2, 2, 127, -127));
  EXPECT_THAT(quantize("_Quantize", {{"round_mode", "HALF_AWAY_FROM_ZERO"}}),
              ElementsAre(-1, 2, 3, 127, -127));
}

TEST(RescaleTest, MatchesThePlainFormulaOnEveryTarget) {
  constexpr int kChannels = 53;
  std::mt19937 random(2);
  const auto integers = [&](const Shape& shape) {
    const Tensor reals = Apply("Mul", {RandomTensor(shape, random), Float(3000)});
    return Apply("Cast", {reals}, {.output_types = {DType::kInt32}});
  };
  const Tensor sums = integers({7, kChannels});
  const Tensor biases = integers({kChannels});
  const Tensor factors = Apply("Mul", {RandomTensor({kChannels}, random), Float(0.03f)});
  Tensor want = *Tensor::Allocate(DType::kInt8, sums.shape());
  for (int64_t i = 0; i < sums.num_elements(); ++i) {
    const auto total =
        static_cast<float>(sums.data<int32_t>()[i] + biases.data<int32_t>()[i % kChannels]);
    const int64_t code = std::lrint(total * factors.data<float>()[i % kChannels]) - 9;
    want.mutable_data<int8_t>()[i] = static_cast<int8_t>(std::clamp<int64_t>(code, -127, 127));
  }
  const Attributes attributes =
      WithLimits({{"quantization_axis", int64_t{1}}, {"zero_point", int64_t{-9}}});
  for (const simd::Target target : simd::SupportedTargets()) {
    const simd::ScopedTarget scope(target);
    EXPECT_TRUE(
        Same(Apply("_Rescale", {sums, factors, biases}, {attributes, {DType::kInt8}}), want));
  }
}

TEST(UniformTest, RefusesBadParameters) {
  const auto dequantize = [](const Tensor& scales, int64_t axis) {
    return RunOp("UniformDequantize", {Vector<int8_t>({1, 2}), scales, Vector({0, 0})},
                 {{{"quantization_axis", axis}}, {DType::kFloat32}});
  };
  EXPECT_TRUE(FailsWith(dequantize(Vector({1.0f, 0.0f}), 0), kInvalid, "must be positive"));
  EXPECT_TRUE(FailsWith(dequantize(Vector({1.0f}), 0), kInvalid, "an entry for each place"));
  EXPECT_TRUE(FailsWith(dequantize(Vector({1.0f, 1.0f}), 1), kInvalid, "axis 1"));
  EXPECT_TRUE(FailsWith(dequantize(Float(1), -1), kInvalid, "must be a scalar"));
}

TEST(QuantizeRowsTest, GivesEachRowItsOwnRange) {
  const Tensor x = MakeTensor<float>({3, 2}, {51, 255, 0, 0, -508, 2});
  const std::vector<DType> types = {DType::kInt8, DType::kFloat32, DType::kInt32};
  const std::vector<Tensor> rows = *RunOp("_QuantizeRows", {x}, {.output_types = types});
  EXPECT_TRUE(Same(rows[0], MakeTensor<int8_t>({3, 2}, {-77, 127, 0, 0, -128, 127})));
  EXPECT_TRUE(Same(rows[1], Vector<float>({1, 1, 2})));
  EXPECT_TRUE(Same(rows[2], Vector({-128, 0, 126})));
  const std::vector<Tensor> symmetric =
      *RunOp("_QuantizeRows", {x}, {{{"symmetric", true}}, types});
  EXPECT_TRUE(Same(symmetric[0], MakeTensor<int8_t>({3, 2}, {25, 127, 0, 0, -127, 1})));
  EXPECT_TRUE(Same(symmetric[2], Vector({0, 0, 0})));
}

TEST(RangeTest, DequantizeUndoesQuantizeWithinHalfAStep) {
  std::mt19937 random(1);
  const Tensor x = Apply("Tanh", {RandomTensor({100}, random)});
  for (const char* mode : {"MIN_COMBINED", "MIN_FIRST", "SCALED"}) {
    for (const DType dtype : {DType::kInt8, DType::kInt16, DType::kInt32}) {
      const std::vector<Tensor> stored =
          *RunOp("QuantizeV2", {x, Float(-1), Float(1.5f)},
                 {{{"mode", mode}}, {dtype, DType::kFloat32, DType::kFloat32}});
      EXPECT_TRUE(Near(Apply("Dequantize", stored, {{{"mode", mode}}, {DType::kFloat32}}), x,
                       dtype == DType::kInt8 ? 0.006 : 3e-5))
          << mode << ' ' << dtype;
    }
  }
}

TEST(RangeTest, RefusesARangeThatIsUpsideDown) {
  const std::vector<Tensor> inputs = {Float(0), Float(2), Float(1)};
  EXPECT_TRUE(FailsWith(RunOp("QuantizeV2", inputs,
                              {.output_types = {DType::kUint8, DType::kFloat32, DType::kFloat32}}),
                        kInvalid, "min_range 2 is above max_range 1"));
  EXPECT_TRUE(FailsWith(RunOp("QuantizeAndDequantizeV2", inputs, {{{"range_given", true}}}),
                        kInvalid, "input_min 2 is above input_max 1"));
}

TEST(FakeQuantTest, MovesTheRangeSoThatZeroIsExact) {
  const Tensor x = MakeTensor<float>({3, 2}, {-5, 7, 0.4f, 7, 5, 7});
  EXPECT_TRUE(
      Near(Apply("FakeQuantWithMinMaxVarsPerChannel",
                 {x, Vector({-0.8f, 0.0f}), Vector({2.2f, 0.0f})}, {{{"num_bits", int64_t{2}}}}),
           MakeTensor<float>({3, 2}, {-1, 0, 0, 0, 2, 0}), 1e-6));
}

TEST(FakeQuantTest, MeasuresARangeThatIsNotGiven) {
  const Tensor x = MakeTensor<float>({2, 3}, {3, 1.4f, -0.6f, -8, 2.9f, 0});
  EXPECT_TRUE(Same(Apply("QuantizeAndDequantizeV3", {x, Float(0), Float(0), Tensor::Scalar(3)},
                         {{{"range_given", false}, {"axis", int64_t{0}}}}),
                   MakeTensor<float>({2, 3}, {3, 1, -1, -8, 2, 0})));
}

}  // namespace
}  // namespace tenon
