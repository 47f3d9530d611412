// The vector loops of the 16-bit floats, of float64 and of Pow, against plain code.
#include <bit>
#include <cmath>
#include <numeric>

#include "ops/simd/half.h"
#include "ops/visit_type.h"
#include "tests/math/helpers.h"

namespace tenon {
namespace {

using OtherFloatsTest = OnEveryTarget;

Tensor CastTo(DType dtype, const Tensor& x) { return Apply("Cast", {x}, {{}, {dtype}}); }

template <typename T>
void ExpectEigensConversions(std::mt19937& random) {
  std::vector<uint16_t> every(1 << 16);
  std::iota(every.begin(), every.end(), 0);
  std::vector<float> floats(every.size());
  simd::Widen(kDTypeOf<T>, every.data(), std::ssize(every), floats.data());
  for (const uint16_t bits : every) {
    const auto want = static_cast<float>(Eigen::numext::bit_cast<T>(bits));
    ASSERT_TRUE(std::isnan(want) ? std::isnan(floats[bits]) : floats[bits] == want) << bits;
  }
  // The ties between neighbours, then anything.
  for (size_t i = 1; i < every.size(); ++i) floats.push_back(floats[i - 1] / 2 + floats[i] / 2);
  for (int i = 0; i < 10000; ++i)
    floats.push_back(std::bit_cast<float>(static_cast<uint32_t>(random())));
  std::vector<T> got(floats.size());
  simd::Narrow(kDTypeOf<T>, floats.data(), std::ssize(floats), got.data());
  for (size_t i = 0; i < floats.size(); ++i) {
    const auto value = static_cast<float>(got[i]);
    ASSERT_TRUE(std::isnan(floats[i]) ? std::isnan(value)
                                      : value == static_cast<float>(T(floats[i])))
        << floats[i];
  }
}

TEST_P(OtherFloatsTest, ConversionsRoundToEven) {
  ExpectEigensConversions<Float16>(random_);
  ExpectEigensConversions<Bfloat16>(random_);
}

TEST_P(OtherFloatsTest, HalvesBroadcastAsFloat32Does) {
  for (int trial = 0; trial < 60; ++trial) {
    const DType dtype = trial % 2 == 0 ? DType::kFloat16 : DType::kBfloat16;
    const Shape whole{Between(1, 3), Between(1, 40), Between(1, trial % 3 == 0 ? 1200 : 30)};
    std::vector<Tensor> halves;
    std::vector<Tensor> floats;
    for (int i = 0; i < 2; ++i) {
      Shape shape = whole;
      for (int axis = 0; axis < 3; ++axis) shape[axis] = Between(0, 2) == 0 ? 1 : shape[axis];
      halves.push_back(CastTo(dtype, RandomTensor(shape, random_)));
      floats.push_back(CastTo(DType::kFloat32, halves.back()));
    }
    ASSERT_TRUE(Same(Apply("Sub", halves), CastTo(dtype, Apply("Sub", floats))));
    const OpTestOptions compare{{}, {DType::kBool}};
    ASSERT_TRUE(Same(Apply("Less", halves, compare), Apply("Less", floats, compare)));
    ASSERT_TRUE(Same(Apply("Softmax", {halves[0]}), CastTo(dtype, Apply("Softmax", {floats[0]}))));
    const Tensor doubles = CastTo(DType::kFloat64, floats[0]);
    ASSERT_TRUE(Near(CastTo(DType::kFloat32, Apply("Softmax", {doubles})),
                     Apply("Softmax", {floats[0]}), 1e-6));
    const Tensor last = Tensor::Scalar(2);
    ASSERT_TRUE(
        Same(Apply("Max", {halves[0], last}), CastTo(dtype, Apply("Max", {floats[0], last}))));
    ASSERT_TRUE(Near(Apply("Sum", {halves[0], last}),
                     CastTo(dtype, Apply("Sum", {floats[0], last})), 1e-2));
  }
}

TEST_P(OtherFloatsTest, Float64IsWithinAFewUlps) {
  const std::pair<const char*, double (*)(double)> functions[] = {
      {"Exp", std::exp},
      {"Expm1", std::expm1},
      {"Log", std::log},
      {"Log1p", std::log1p},
      {"Tanh", std::tanh},
      {"Sin", std::sin},
      {"Cos", std::cos},
      {"Tan", std::tan},
      {"Asin", std::asin},
      {"Acos", std::acos},
      {"Atan", std::atan},
      {"Sinh", std::sinh},
      {"Cosh", std::cosh},
      {"Asinh", std::asinh},
      {"Acosh", std::acosh},
      {"Atanh", std::atanh},
      {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }},
      {"Elu", [](double x) { return x < 0 ? std::expm1(x) : x; }},
      {"Softplus", [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }}};
  std::vector<double> samples = {0, -0.0, 1, -1, 709.7, -708, kInf, -kInf, kNan};
  for (int i = 0; i < 3000; ++i) {
    const auto any = std::bit_cast<double>(uint64_t{random_()} << 32 | random_());
    if (std::isnormal(any)) samples.push_back(any);
    for (const double reach : {1e-6, 1.0, 10.0, 800.0}) {
      samples.push_back(std::uniform_real_distribution<double>(-reach, reach)(random_));
    }
  }
  const Tensor x = Tensor::FromValues<double>({std::ssize(samples)}, samples).value();
  for (const auto& [op, reference] : functions) {
    const Tensor got = Apply(op, {x});
    EXPECT_TRUE(Same(Apply(op, {x.View({3}, 20)}), got.View({3}, 20))) << op;
    for (size_t i = 0; i < samples.size(); ++i) {
      const double want = reference(samples[i]);
      const double value = got.data<double>()[i];
      if (std::isnan(want) ? std::isnan(value) : value == want) continue;
      ASSERT_NEAR(value, want, 2e-15 * std::abs(want) + 1e-307) << op << " of " << samples[i];
    }
  }
}

TEST_P(OtherFloatsTest, PowIsWithinAnUlp) {
  std::vector<float> samples = {0,  -0.0f, 1,     -1,      2,    -2,    3,
                                -3, 0.5f,  1e30f, -1e-30f, kInf, -kInf, kNan};
  for (int i = 0; i < 100; ++i) samples.push_back(std::normal_distribution<float>(0, 10)(random_));
  const Tensor x = Floats(samples);
  const Tensor powers = Apply("Pow", {x.View({x.num_elements(), 1}), x});
  const float* got = powers.data<float>();
  for (const float base : samples) {
    for (const float exponent : samples) {
      const float want = std::pow(base, exponent);
      const float value = *got++;
      if (std::isnan(want) ? std::isnan(value) : value == want) continue;
      ASSERT_NEAR(value, want, 1.2e-7 * std::abs(want) + 2e-38) << base << " to " << exponent;
    }
  }
}

TENON_TEST_ON_EVERY_TARGET(OtherFloatsTest);

}  // namespace
}  // namespace tenon
