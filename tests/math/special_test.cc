// Bits, complex numbers, special functions and the edges of floats.
#include <cmath>
#include <complex>
#include <numbers>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

TEST(BitwiseTest, ShiftsAreClampedToTheWidth) {
  const Tensor shifts = Vector<int8_t>({-1, 1, 100});
  EXPECT_TRUE(
      Same(Apply("LeftShift", {Tensor::Scalar<int8_t>(3), shifts}), Vector<int8_t>({3, 6, -128})));
  EXPECT_TRUE(Same(Apply("RightShift", {Tensor::Scalar<int8_t>(-8), shifts}),
                   Vector<int8_t>({-8, -4, -1})));
  EXPECT_TRUE(Same(Apply("PopulationCount", {shifts}, {.output_types = {DType::kUint8}}),
                   Vector<uint8_t>({8, 1, 3})));
}

TEST(ComplexTest, MagnitudesDoNotOverflow) {
  const Tensor z = Apply("Complex", {Vector<float>({3e30f, kInf}), Vector<float>({4e30f, kNan})},
                         {.output_types = {DType::kComplex64}});
  EXPECT_TRUE(Near(Apply("ComplexAbs", {z}, {.output_types = {DType::kFloat32}}),
                   Vector<float>({5e30f, kInf}), 1e-6));
  EXPECT_TRUE(Refuses("Real", {z}, "parts of complex64", {.output_types = {DType::kFloat64}}));
}

TEST(SpecialFunctionTest, MatchesKnownValues) {
  constexpr double kPi = std::numbers::pi;
  const auto at = [](double x) { return Tensor::Scalar(x); };
  EXPECT_TRUE(Near(Apply("Lgamma", {at(5)}), at(std::log(24.0)), 1e-12));
  EXPECT_TRUE(Near(Apply("Digamma", {at(1)}), at(-std::numbers::egamma), 1e-12));
  EXPECT_TRUE(Near(Apply("Zeta", {at(2), at(1)}), at(kPi * kPi / 6), 1e-12));
  // Far below zero, the sum is nearly that over all half-integers.
  EXPECT_TRUE(Near(Apply("Zeta", {at(2), at(-1e15 + 0.5)}), at(kPi * kPi), 1e-12));
  EXPECT_TRUE(Near(Apply("Polygamma", {at(1), at(-1e15 + 0.5)}), at(kPi * kPi), 1e-12));
  EXPECT_TRUE(Near(Apply("Zeta", {at(3), at(-1000.25)}),
                   at(*Apply("Zeta", {at(3), at(-999.25)}).data<double>() + std::pow(-1000.25, -3)),
                   1e-12));
  EXPECT_TRUE(Near(Apply("Igamma", {at(1), at(2)}), at(1 - std::exp(-2.0)), 1e-12));
  EXPECT_TRUE(Near(Apply("Betainc", {at(2), at(1), at(0.5)}), at(0.25), 1e-12));
  for (const double x : {-2.0, -1e-30, 1e-6, 0.3}) {
    EXPECT_NEAR(*Apply("Erfinv", {at(std::erf(x))}).data<double>() / x, 1, 1e-10);
  }
}

TEST(FloatsTest, ZeroWinsOverNan) {
  const Tensor zero = Tensor::Scalar(0.0f);
  const Tensor nan = Tensor::Scalar(kNan);
  for (const char* op : {"Xdivy", "Xlogy", "Xlog1py"})
    EXPECT_TRUE(Same(Apply(op, {zero, nan}), zero));
  EXPECT_TRUE(Same(Apply("MulNoNan", {nan, zero}), zero));
}

TEST(FloatsTest, CheckNumericsNamesTheElement) {
  const OpTestOptions options = {{{"message", std::string("logits")}}};
  const Tensor finite = Vector<float>({1, 2});
  EXPECT_TRUE(Same(Apply("CheckNumerics", {finite}, options), finite));
  EXPECT_TRUE(
      Refuses("CheckNumerics", {Vector<float>({1, kInf})}, "logits: element 1 is inf", options));
}

using VectorFunctionTest = OnEveryTarget;

TEST_P(VectorFunctionTest, ErfinvAgreesWithFloat64) {
  std::vector<float> samples = {0, 1, -1, 2, kNan, 1e-20f, 0.9999999f};
  while (samples.size() < 2000)
    samples.push_back(std::tanh(std::normal_distribution(0.f, 3.f)(random_)));
  const Tensor wide = Apply("Cast", {Floats(samples)}, {.output_types = {DType::kFloat64}});
  EXPECT_TRUE(Near(Apply("Erfinv", {Floats(samples)}),
                   Apply("Cast", {Apply("Erfinv", {wide})}, {.output_types = {DType::kFloat32}}),
                   1e-6));
}

TEST_P(VectorFunctionTest, Atan2AgreesWithTheCLibraryInEveryQuadrant) {
  const std::vector<float> edges = {0.0f,  -0.0f,   1,    -1,    0.3f, -7,
                                    1e30f, -1e-30f, kInf, -kInf, kNan};
  for (const float x : edges) {
    std::vector<float> want = edges;
    for (float& y : want) y = std::atan2(y, x);
    EXPECT_TRUE(Near(Apply("Atan2", {Floats(edges), Tensor::Scalar(x)}), Floats(want), 3e-7)) << x;
  }
}

TENON_TEST_ON_EVERY_TARGET(VectorFunctionTest);

TEST(SpecialIntegralsTest, HaveTheirDerivatives) {
  const auto at = [](const char* op, double x) {
    return *Apply(op, {Tensor::Scalar(x)}).data<double>();
  };
  // These points straddle each change of method.
  for (const double x : {0.1, 0.5, 1.5, 2.0, 3.3, 6.0, 40.0}) {
    const auto slope = [&](const char* op) { return (at(op, x + 1e-6) - at(op, x - 1e-6)) / 2e-6; };
    EXPECT_NEAR(slope("Dawsn"), 1 - 2 * x * at("Dawsn", x), 1e-7) << x;
    EXPECT_NEAR(slope("Expint") * x / std::exp(x), 1, 1e-7) << x;
    EXPECT_NEAR(slope("Spence"), std::log(x) / (1 - x), 1e-7) << x;
    EXPECT_NEAR(slope("FresnelCos"), std::cos(std::numbers::pi / 2 * x * x), 1e-7) << x;
    EXPECT_NEAR(slope("FresnelSin"), std::sin(std::numbers::pi / 2 * x * x), 1e-7) << x;
    EXPECT_NEAR(at("Digamma", x + 1) - at("Digamma", x), 1 / x, 1e-13) << x;
  }
  EXPECT_NEAR(at("Digamma", 1), -std::numbers::egamma, 1e-14);
  EXPECT_NEAR(at("Expint", 1), 1.8951178163559368, 1e-14);
}

TEST(ComplexTest, ClipsEachPartAndHasAnEmptyMean) {
  using C = std::complex<float>;
  EXPECT_TRUE(Same(
      Apply("ClipByValue", {Vector({C(3, -4)}), Tensor::Scalar(C(1, 0)), Tensor::Scalar(C(2, 1))}),
      Vector({C(2, 0)})));
  EXPECT_TRUE(
      Same(Apply("Mean", {MakeTensor<C>({0}, {}), Tensor::Scalar(0)}), Tensor::Scalar(C())));
}

TEST(CumulativeLogsumexpTest, PassesOverALeadingNan) {
  EXPECT_TRUE(Same(Apply("CumulativeLogsumexp", {Vector({kNan, 1.0f}), Tensor::Scalar(0)}),
                   Vector({-kInf, 1.0f})));
}

}  // namespace
}  // namespace tenon
