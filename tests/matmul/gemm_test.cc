#include "ops/engines/gemm.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

constexpr float kUntouched = 12345;

double Activate(Activation activation, double x) {
  switch (activation) {
    case Activation::kNone:
      return x;
    case Activation::kRelu:
      return std::max(x, 0.0);
    case Activation::kRelu6:
      return std::clamp(x, 0.0, 6.0);
    case Activation::kSigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::kTanh:
      return std::tanh(x);
    case Activation::kGeluTanh:
      return x / 2 * (1 + std::tanh(std::sqrt(2 / M_PI) * (x + 0.044715 * x * x * x)));
  }
  return x;
}

// A product with random sizes, strides and options.
class Problem {
 public:
  explicit Problem(int seed) : random_(seed) {
    spec.m = Pick({2, 9, 30, 110});
    spec.n = Pick({1, 20, 70, 200});
    spec.segments = Pick({3}) == 1 ? Pick({4}) : 0;
    spec.k = (Pick({8, 140, 300, 700}) - 1) * std::max<int64_t>(spec.segments, 1);
    spec.a_stride = spec.k + Pick({3}) - 1;
    spec.c_stride = spec.n + Pick({3}) - 1;
    spec.b_stride = Pick({3}) == 1 ? spec.n + Pick({3}) - 1 : GemmSpec::kPacked;
    spec.activation = kActivationNames[Pick({std::size(kActivationNames)}) - 1].second;
    spec.skip_zeros = Pick({2}) == 1;
    spec.split_narrow_sums = Pick({2}) == 1;
    a = Values(spec.m * spec.a_stride, 1);
    std::bernoulli_distribution is_zero(static_cast<double>(Pick({5}) - 1) / 4);
    for (float& value : a) value = is_zero(random_) ? 0 : value;
    b = Values(spec.k * b_stride(), 0.2f);
    if (Pick({2}) == 1) bias = Values(spec.n, 3);
    if (Pick({2}) == 1) residual = Values(spec.m * spec.c_stride, 1);
  }

  // Runs the tasks in `pieces` calls. The residual is overwritten if there are several.
  std::vector<float> Run(int threads = 1, int64_t pieces = 1) const {
    std::vector<float> packed(spec.k * spec.n);
    packed.reserve(1);  // As in a tensor, even no elements have an address.
    if (!b.empty()) PackPanels(b.data(), spec.k, spec.n, b_stride(), 1, packed.data());
    std::vector<const float*> segments(spec.m * spec.segments);
    for (int64_t i = 0; i < spec.m * spec.segments; ++i) {
      segments[i] = a.data() + i / spec.segments * spec.a_stride +
                    i % spec.segments * (spec.k / spec.segments);
    }
    std::vector<float> c(spec.m * spec.c_stride, kUntouched);
    const bool in_place = pieces > 1 && !residual.empty();
    for (int64_t i = 0; in_place && i < spec.m; ++i) {
      std::copy_n(&residual[i * spec.c_stride], spec.n, &c[i * spec.c_stride]);
    }
    GemmOperands operands = {.a = a.data(), .a_segments = segments.data(), .c = c.data()};
    operands.b = spec.b_stride == GemmSpec::kPacked || b.empty() ? packed.data() : b.data();
    if (!bias.empty()) operands.bias = bias.data();
    if (!residual.empty()) operands.residual = in_place ? c.data() : residual.data();
    const Gemm gemm(spec, threads);
    for (int64_t i = 0; i < pieces; ++i) {
      gemm.RunTasks(operands, gemm.num_tasks() * i / pieces, gemm.num_tasks() * (i + 1) / pieces);
    }
    return c;
  }

  std::vector<float> Reference() const {
    std::vector<float> c(spec.m * spec.c_stride, kUntouched);
    for (int64_t i = 0; i < spec.m; ++i) {
      for (int64_t j = 0; j < spec.n; ++j) {
        double sum = bias.empty() ? 0 : bias[j];
        if (!residual.empty()) sum += residual[i * spec.c_stride + j];
        for (int64_t k = 0; k < spec.k; ++k) {
          sum += double{a[i * spec.a_stride + k]} * b[k * b_stride() + j];
        }
        c[i * spec.c_stride + j] = static_cast<float>(Activate(spec.activation, sum));
      }
    }
    return c;
  }

  GemmSpec spec;
  std::vector<float> a, b, bias, residual;

 private:
  int64_t b_stride() const { return spec.b_stride == GemmSpec::kPacked ? spec.n : spec.b_stride; }

  // From 1 up to one of `limits`.
  int64_t Pick(const std::vector<int64_t>& limits) {
    const int64_t limit = limits[random_() % limits.size()];
    return static_cast<int64_t>(random_() % limit) + 1;
  }

  std::vector<float> Values(int64_t count, float limit) {
    std::vector<float> values(count);
    std::uniform_real_distribution<float> uniform(-limit, limit);
    for (float& value : values) value = uniform(random_);
    return values;
  }

  std::mt19937 random_;
};

Tensor View(const std::vector<float>& values) {
  return Tensor::Borrow(DType::kFloat32, {std::ssize(values)}, values.data());
}

class GemmTest : public ::testing::TestWithParam<simd::Target> {
  simd::ScopedTarget target_{GetParam()};
};

TEST_P(GemmTest, MatchesPlainLoops) {
  for (int seed = 0; seed < 500; ++seed) {
    const Problem problem(seed);
    ASSERT_TRUE(Near(View(problem.Run()), View(problem.Reference()), 3e-5)) << "seed " << seed;
  }
}

TEST_P(GemmTest, BitsDoNotDependOnThreadsOrOnSkippingZeros) {
  for (int seed = 500; seed < 700; ++seed) {
    Problem problem(seed);
    const std::vector<float> want = problem.Run();
    problem.spec.skip_zeros = !problem.spec.skip_zeros;
    ASSERT_EQ(problem.Run(2 + seed % 3, 2 + seed % 5), want) << "seed " << seed;
  }
}

TEST_P(GemmTest, BitsOfARowDoNotDependOnTheBatch) {
  for (int seed = 700; seed < 900; ++seed) {
    Problem problem(seed);
    std::vector<float> want = problem.Run();
    problem.spec.m = 1;
    want.resize(problem.spec.c_stride);
    ASSERT_EQ(problem.Run(), want) << "seed " << seed;
  }
}

TEST_P(GemmTest, NanInAReachesItsRow) {
  for (int seed = 900; seed < 1000; ++seed) {
    Problem problem(seed);
    if (problem.spec.k == 0) continue;
    problem.a[seed % problem.spec.k] = std::numeric_limits<float>::quiet_NaN();
    ASSERT_TRUE(Near(View(problem.Run()), View(problem.Reference()), 3e-5)) << "seed " << seed;
  }
}

TEST_P(GemmTest, PacksPanelsFromAnyStrides) {
  for (const int64_t k : {1, 3, 4, 23}) {
    for (const int64_t n : {1, 7, 64, 150}) {
      for (const auto& [row_stride, column_stride] :
           {std::pair<int64_t, int64_t>{n, 1}, {1, k}, {2, 2 * k}}) {
        std::vector<float> source(2 * k * n);
        for (size_t i = 0; i < source.size(); ++i) source[i] = static_cast<float>(i);
        std::vector<float> want;
        for (int64_t first = 0; first < n; first += 64) {
          for (int64_t i = 0; i < k; ++i) {
            for (int64_t j = first; j < std::min(first + 64, n); ++j) {
              want.push_back(source[i * row_stride + j * column_stride]);
            }
          }
        }
        std::vector<float> packed(k * n);
        PackPanels(source.data(), k, n, row_stride, column_stride, packed.data());
        ASSERT_EQ(packed, want) << k << " by " << n;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, GemmTest, ::testing::ValuesIn(simd::SupportedTargets()),
                         [](const auto& test) { return std::string(simd::NameOf(test.param)); });

}  // namespace
}  // namespace tenon
