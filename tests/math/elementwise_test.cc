// The corners of elementwise ops, with TensorFlow's answers.
#include <array>
#include <bit>
#include <complex>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

constexpr int32_t kLowest = std::numeric_limits<int32_t>::min();
constexpr int32_t kHighest = std::numeric_limits<int32_t>::max();

Tensor CastTo(DType dtype, const Tensor& x, bool truncate = false) {
  return Apply("Cast", {x}, {{{"Truncate", truncate}}, {dtype}});
}

TEST(ElementwiseTest, IntegersWrapAround) {
  EXPECT_TRUE(
      Same(Apply("AddV2", {Tensor::Scalar(kHighest), Tensor::Scalar(1)}), Tensor::Scalar(kLowest)));
  EXPECT_TRUE(Same(Apply("Square", {Vector<uint16_t>({65535})}), Vector<uint16_t>({1})));
  EXPECT_TRUE(Same(Apply("Abs", {Vector({kLowest, -2})}), Vector({kLowest, 2})));
  EXPECT_TRUE(
      Same(Apply("Pow", {Vector({-3, 2, 0}), Vector({3, 31, 0})}), Vector({-27, kLowest, 1})));
}

TEST(ElementwiseTest, DivisionsRoundAsNamed) {
  const std::vector<Tensor> operands = {Vector({7, -7, 7, -7, kLowest}),
                                        Vector({2, 2, -2, -2, -1})};
  EXPECT_TRUE(Same(Apply("Div", operands), Vector({3, -3, -3, 3, kLowest})));
  EXPECT_TRUE(Same(Apply("FloorDiv", operands), Vector({3, -4, -4, 3, kLowest})));
  EXPECT_TRUE(Same(Apply("FloorMod", operands), Vector({1, 1, -1, -1, 0})));
  EXPECT_TRUE(Same(Apply("FloorMod", {Vector<float>({-1, 1, -1}), Vector<float>({3, 0, kInf})}),
                   Vector<float>({2, kNan, kInf})));
}

TEST(ElementwiseTest, RefusesIntegersWithNoAnswer) {
  for (const char* op : {"Div", "FloorDiv", "FloorMod"}) {
    EXPECT_TRUE(Refuses(op, {Vector({1, 2}), Vector({1, 0})}, "divided by zero"));
    EXPECT_TRUE(Refuses(op, {Tensor::Scalar(1), Tensor::Scalar(0)}, "divided by zero"));
  }
  EXPECT_TRUE(Refuses("Pow", {Vector({1, 2}), Vector({-1, 0})}, "negative power"));
}

TEST(ElementwiseTest, AFaultOnAnyThreadFailsTheOp) {
  std::vector<int32_t> divisors(100000, 1);
  divisors.back() = 0;
  const Tensor many = Tensor::FromValues<int32_t>({std::ssize(divisors)}, divisors).value();
  EXPECT_TRUE(Refuses("Div", {Tensor::Scalar(1), many}, "divided by zero", {.threads = 2}));
}

TEST(ElementwiseTest, OtherFloatTypesAgreeWithFloat32) {
  const Tensor x = Vector<float>({0.25f, 1.5f, 7, -0.75f});
  for (const char* op :
       {"Neg",       "Abs",  "Sign",    "Sqrt",     "Rsqrt",   "Exp",       "Log",
        "Log1p",     "Tanh", "Sigmoid", "Erf",      "Erfc",    "Round",     "Relu6",
        "LeakyRelu", "Elu",  "Selu",    "Softplus", "Softmax", "LogSoftmax"}) {
    for (const auto& [dtype, tolerance] :
         {std::pair{DType::kFloat64, 1e-6}, {DType::kFloat16, 1e-3}, {DType::kBfloat16, 1e-2}}) {
      EXPECT_TRUE(
          Near(CastTo(DType::kFloat32, Apply(op, {CastTo(dtype, x)})), Apply(op, {x}), tolerance))
          << op << " of " << dtype;
    }
  }
}

TEST(ElementwiseTest, ComplexOperandsAreConjugatedWhereTensorFlowDoes) {
  using C = std::complex<float>;
  const std::vector<Tensor> operands = {Vector({C(1, 2)}), Vector({C(0, 1)})};
  EXPECT_TRUE(Same(Apply("SquaredDifference", operands), Vector({C(2, 0)})));
  EXPECT_TRUE(Same(Apply("TanhGrad", operands), Vector({C(-4, 4)})));
  EXPECT_TRUE(Same(Apply("SigmoidGrad", operands), Vector({C(-2, 4)})));
}

TEST(ElementwiseTest, EqualityMayAnswerForShapesThatDoNotBroadcast) {
  const std::vector<Tensor> operands = {Vector({1, 2, 3}), Vector({1, 2})};
  const OpTestOptions lenient = {{{"incompatible_shape_error", false}}, {DType::kBool}};
  EXPECT_TRUE(Same(Apply("Equal", operands, lenient), Tensor::Scalar(false)));
  EXPECT_TRUE(Same(Apply("NotEqual", operands, lenient), Tensor::Scalar(true)));
  EXPECT_TRUE(Refuses("Equal", operands, "[3] and [2] do not broadcast", {{}, {DType::kBool}}));
}

TEST(ElementwiseTest, NanIsUnordered) {
  const std::vector<Tensor> operands = {Vector<float>({0, 1, 2, kNan}), Tensor::Scalar(1.0f)};
  const auto compare = [&](const char* op) { return Apply(op, operands, {{}, {DType::kBool}}); };
  EXPECT_TRUE(Same(compare("Less"), Vector({true, false, false, false})));
  EXPECT_TRUE(Same(compare("GreaterEqual"), Vector({false, true, true, false})));
  EXPECT_TRUE(Same(compare("NotEqual"), Vector({true, false, true, true})));
}

TEST(ElementwiseTest, AVectorChoosesRowsInSelectButColumnsInSelectV2) {
  using Text = std::string_view;
  const std::vector<Tensor> operands = {Vector({true, false}),
                                        MakeTensor<Text>({2, 2}, {"a", "b", "c", "d"}),
                                        MakeTensor<Text>({2, 2}, {"A", "B", "C", "D"})};
  const OpTestOptions options = {{}, {DType::kString}};
  EXPECT_TRUE(
      Same(Apply("Select", operands, options), MakeTensor<Text>({2, 2}, {"a", "b", "C", "D"})));
  EXPECT_TRUE(
      Same(Apply("SelectV2", operands, options), MakeTensor<Text>({2, 2}, {"a", "B", "c", "D"})));
}

TEST(ElementwiseTest, BiasAddFollowsTheDataFormat) {
  const std::vector<Tensor> operands = {MakeTensor({1, 2, 2}, {1, 2, 3, 4}), Vector({10, 20})};
  EXPECT_TRUE(Same(Apply("BiasAdd", operands), MakeTensor({1, 2, 2}, {11, 22, 13, 24})));
  EXPECT_TRUE(Same(Apply("BiasAdd", operands, {{{"data_format", "NCHW"}}}),
                   MakeTensor({1, 2, 2}, {11, 12, 23, 24})));
  EXPECT_TRUE(Refuses("BiasAdd", {operands[0], Vector({1})}, "bias [1] does not match axis 2"));
}

TEST(CastTest, FloatsOutOfRangeGiveWhatTensorFlowGives) {
  const Tensor x = Vector<float>({kNan, kInf, 3e9f, 300, -1.5f});
  EXPECT_TRUE(Same(CastTo(DType::kInt32, x), Vector({kLowest, kLowest, kLowest, 300, -1})));
  EXPECT_TRUE(Same(CastTo(DType::kUint8, x), Vector<uint8_t>({0, 0, 0, 44, 255})));
  EXPECT_TRUE(
      Same(CastTo(DType::kBool, Vector<float>({kNan, 0, 0.5f})), Vector({true, false, true})));
}

TEST(CastTest, TruncatesOnlyWhenAsked) {
  const Tensor x = Vector<float>({1.999f, kNan});
  EXPECT_TRUE(Same(CastTo(DType::kFloat32, CastTo(DType::kBfloat16, x)), Vector<float>({2, kNan})));
  EXPECT_TRUE(Same(CastTo(DType::kFloat32, CastTo(DType::kBfloat16, x, true)),
                   Vector<float>({1.9921875f, kNan})));
}

TEST(RangeTest, CountsStepsWithoutOverflow) {
  const auto range = [](auto... values) { return std::vector{Tensor::Scalar(values)...}; };
  EXPECT_TRUE(Same(Apply("Range", range(5, 0, -2)), Vector({5, 3, 1})));
  EXPECT_TRUE(Same(Apply("Range", range(kLowest, kHighest, kHighest)),
                   Vector({kLowest, -1, kHighest - 1})));
  EXPECT_TRUE(Same(Apply("Range", range(0.0f, 1.1f, 0.5f)), Vector<float>({0, 0.5f, 1})));
  EXPECT_TRUE(Refuses("Range", range(0, 1, 0), "delta is 0"));
  EXPECT_TRUE(Refuses("Range", range(0, 1, -1), "away from 1"));
  EXPECT_TRUE(Refuses("Range", range(0.0f, kInf, 1.0f), "too many steps"));
}

TEST(Mod, OfFloatsHasTheBitsOfFmod) {
  std::mt19937 random(1);
  Tensor a = RandomTensor({20'000}, random);
  Tensor b = RandomTensor({20'000}, random);
  const std::span<float> x = a.mutable_values<float>();
  const std::span<float> y = b.mutable_values<float>();
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::ranges::copy(std::array{0.0f, kInfinity, 1.0f, -6.0f}, x.begin());
  std::ranges::copy(std::array{0.0f, 1.0f, kInfinity, 3.0f}, y.begin());
  for (size_t i = 4; i < x.size(); ++i) {
    const float quotient = std::ldexp(x[i], static_cast<int>(i % 37) - 3);
    x[i] = y[i] * (i % 2 == 0 ? quotient : std::round(quotient));
  }
  const std::vector<float> got = ValuesOf<float>(Apply("Mod", {a, b}));
  for (size_t i = 0; i < x.size(); ++i) {
    const float want = std::fmod(x[i], y[i]);
    ASSERT_TRUE(std::isnan(want) ? std::isnan(got[i])
                                 : std::bit_cast<uint32_t>(got[i]) == std::bit_cast<uint32_t>(want))
        << x[i] << ' ' << y[i];
  }
}

}  // namespace
}  // namespace tenon
