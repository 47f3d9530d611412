// The vector loops of one float32, against the C library in double.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ops/simd/float_function.h"
#include "tests/math/helpers.h"

namespace tenon {
namespace {

struct Function {
  const char* op;
  double (*reference)(double);
  double ulps;
  double absolute = 2e-38;  // Results next to the denormals may be flushed.
};

constexpr Function kFunctions[] = {
    {"Neg", [](double x) { return -x; }, 0},
    {"Abs", [](double x) { return std::abs(x); }, 0},
    {"Sign", [](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); }, 0},
    {"Square", [](double x) { return x * x; }, 0.5},
    {"Sqrt", [](double x) { return std::sqrt(x); }, 0.5},
    {"Rsqrt", [](double x) { return 1 / std::sqrt(x); }, 1.5},
    {"Reciprocal", [](double x) { return 1 / x; }, 0.5},
    {"Floor", [](double x) { return std::floor(x); }, 0},
    {"Ceil", [](double x) { return std::ceil(x); }, 0},
    {"Round", [](double x) { return std::nearbyint(x); }, 0},
    {"Exp", [](double x) { return std::exp(x); }, 2},
    {"Log", [](double x) { return std::log(x); }, 2},
    {"Log1p", [](double x) { return std::log1p(x); }, 3},
    {"Tanh", [](double x) { return std::tanh(x); }, 7},
    {"Sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); }, 4},
    {"Erf", [](double x) { return std::erf(x); }, 8},
    {"Erfc", [](double x) { return std::erfc(x); }, 80},
    {"Relu", [](double x) { return std::max(x, 0.0); }, 0},
    {"Relu6", [](double x) { return std::clamp(x, 0.0, 6.0); }, 0},
    {"Elu", [](double x) { return x < 0 ? std::expm1(x) : x; }, 1, 1e-7},
    {"Selu", [](double x) { return x < 0 ? 1.758099341 * std::expm1(x) : 1.050700987 * x; }, 2,
     2e-7},
    {"Softplus", [](double x) { return x > 40 ? x : std::log1p(std::exp(x)); }, 4},
    {"Softsign", [](double x) { return x / (1 + std::abs(x)); }, 2},
    {"Sin", [](double x) { return std::sin(x); }, 4, 1e-9},
    {"Cos", [](double x) { return std::cos(x); }, 4, 1e-9},
    {"Tan", [](double x) { return std::tan(x); }, 8, 1e-9},
    {"Asin", [](double x) { return std::asin(x); }, 6},
    {"Acos", [](double x) { return std::acos(x); }, 6},
    {"Atan", [](double x) { return std::atan(x); }, 6},
    {"Sinh", [](double x) { return std::sinh(x); }, 6, 3e-38},
    {"Cosh", [](double x) { return std::cosh(x); }, 6},
    {"Asinh", [](double x) { return std::asinh(x); }, 6, 3e-38},
    {"Acosh", [](double x) { return std::acosh(x); }, 6},
    {"Atanh", [](double x) { return std::atanh(x); }, 6, 3e-38},
    {"Expm1", [](double x) { return std::expm1(x); }, 6, 3e-38},
};

std::vector<float> Samples(std::mt19937& random) {
  std::vector<float> samples = {0.0f,   -0.0f,       1,           -1,     0.5f, -0.5f,
                                1.5f,   2.5f,        kInf,        -kInf,  kNan, 88.7f,
                                88.73f, 0.50000006f, 0.49999997f, 8388609};
  for (int i = 0; i < 20000; ++i) {
    const auto any = std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (std::isnormal(any)) samples.push_back(any);
    for (const float reach : {2.0f, 10.0f, 100.0f}) {
      samples.push_back(std::uniform_real_distribution<float>(-reach, reach)(random));
    }
  }
  return samples;
}

using FloatFunctionTest = OnEveryTarget;

TEST_P(FloatFunctionTest, IsWithinItsStatedError) {
  const std::vector<float> samples = Samples(random_);
  for (const Function& function : kFunctions) {
    const std::vector<float> got = ValuesOf<float>(Apply(function.op, {Floats(samples)}));
    for (size_t i = 0; i < samples.size(); ++i) {
      const double want = function.reference(samples[i]);
      if (std::isnan(want) ? std::isnan(got[i]) : got[i] == static_cast<float>(want)) continue;
      const double ulp = want == 0 ? 0 : std::ldexp(1.0, std::ilogb(want) - 23);
      ASSERT_NEAR(got[i], want, function.ulps * ulp + function.absolute)
          << function.op << " of " << samples[i];
    }
  }
}

TEST_P(FloatFunctionTest, SaturatesExactly) {
  const Tensor far = Vector<float>({-kInf, -200, 200, kInf});
  EXPECT_TRUE(Same(Apply("Tanh", {far}), Vector<float>({-1, -1, 1, 1})));
  EXPECT_TRUE(Same(Apply("Erf", {far}), Vector<float>({-1, -1, 1, 1})));
  EXPECT_TRUE(Same(Apply("Erfc", {far}), Vector<float>({2, 2, 0, 0})));
  EXPECT_TRUE(Same(Apply("Sigmoid", {far}), Vector<float>({0, 0, 1, 1})));
  EXPECT_TRUE(Same(Apply("Exp", {far}), Vector<float>({0, 0, kInf, kInf})));
}

TEST_P(FloatFunctionTest, GivesTailsTheBitsOfFullVectors) {
  const Tensor x = RandomTensor({64}, random_);
  for (const Function& function : kFunctions) {
    const Tensor whole = Apply(function.op, {x});
    for (int64_t count = 1; count <= 33; ++count) {
      ASSERT_TRUE(Same(Apply(function.op, {x.View({count})}), whole.View({count}))) << function.op;
    }
  }
}

TEST_P(FloatFunctionTest, TouchesNothingPastTheEnd) {
  using enum simd::FloatFunction;
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto* memory = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(memory + page, page, PROT_NONE), 0);
  for (int64_t count = 1; count <= 33; ++count) {
    float* x = reinterpret_cast<float*>(memory + page) - count;
    const Block block = {1, count, x, 0, {{x, 0, 1}}};
    simd::ElementLoop(kExp, /*repeats=*/0)(block);
    simd::RowLoop(kSoftmax)(block);
    simd::ColumnLoop(kSum)(block);
    EXPECT_FLOAT_EQ(x[count - 1], 1.0f / count);
    std::fill_n(x, count, 0.0f);
  }
  munmap(memory, 2 * page);
}

TENON_TEST_ON_EVERY_TARGET(FloatFunctionTest);

}  // namespace
}  // namespace tenon
