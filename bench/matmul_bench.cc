// The float32 matrix product on one core, by shape. `GFLOP/s` counts the dense product, and `peak`
// is its share of what a loop of nothing but FMAs reaches; skipping zeros can take it above 1.
#include <algorithm>
#include <chrono>
#include <random>

#include "benchmark/benchmark.h"
#include "ops/engines/gemm.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/matmul_bench.cc"
#include "hwy/foreach_target.h"
// This comes after it, to be read once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Runs independent chains of FMAs, and returns the number of operations.
double RunOnlyFmas(float factor) {
  constexpr int kChains = 12;
  constexpr int kSteps = 100'000;
  const hn::ScalableTag<float> d;
  hn::Vec<decltype(d)> sums[kChains];
  for (int i = 0; i < kChains; ++i) sums[i] = hn::Set(d, static_cast<float>(i));
  const auto x = hn::Set(d, factor);
  for (int step = 0; step < kSteps; ++step) {
    HWY_UNROLL(12)
    for (auto& sum : sums) sum = hn::MulAdd(x, x, sum);
  }
  auto total = hn::Zero(d);
  HWY_UNROLL(12)
  for (const auto& sum : sums) total = hn::Add(total, sum);
  benchmark::DoNotOptimize(hn::GetLane(hn::SumOfLanes(d, total)));
  return 2.0 * kChains * kSteps * static_cast<double>(hn::Lanes(d));
}

}  // namespace
}  // namespace tenon::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon {
namespace {

double MeasurePeakFlops() {
  double best = 0;
  for (int trial = 0; trial < 50; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    const double flops = TENON_SIMD_CHOOSE(RunOnlyFmas)(static_cast<float>(trial));
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, flops / seconds.count());
  }
  return best;
}

Tensor RandomFloats(int64_t count, float floor) {
  static std::mt19937 random(0);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Tensor tensor = Tensor::Allocate(DType::kFloat32, {count}).value();
  for (float& value : tensor.mutable_values<float>()) value = std::max(floor, uniform(random));
  return tensor;
}

// A layer with a bias and a ReLU. After another ReLU, half of its input is zero.
void Layer(benchmark::State& state, bool after_relu) {
  static const double kPeakFlops = MeasurePeakFlops();
  const int64_t m = state.range(0);
  const int64_t k = state.range(1);
  const int64_t n = state.range(2);
  // With one input, the CPU would learn where its zeros are.
  const int64_t inputs = after_relu ? std::max<int64_t>(1, 128 / m) : 1;
  const Tensor a = RandomFloats(inputs * m * k, after_relu ? 0 : -1);
  const Tensor b = RandomFloats(k * n, -1);
  const Tensor bias = RandomFloats(n, -1);
  Tensor c = RandomFloats(m * n, -1);
  const Gemm gemm({.m = m,
                   .k = k,
                   .n = n,
                   .activation = Activation::kRelu,
                   .skip_zeros = after_relu,
                   .split_narrow_sums = true});
  GemmOperands operands = {
      .b = b.data<float>(), .bias = bias.data<float>(), .c = c.mutable_data<float>()};
  int64_t input = 0;
  for ([[maybe_unused]] auto trip : state) {
    operands.a = a.data<float>() + input * m * k;
    gemm.RunTasks(operands, 0, gemm.num_tasks());
    if (++input == inputs) input = 0;
  }
  const double flops = 2.0 * static_cast<double>(m * k * n);
  state.counters["GFLOP"] = {flops / 1e9, benchmark::Counter::kIsIterationInvariantRate};
  state.counters["peak"] = {flops / kPeakFlops, benchmark::Counter::kIsIterationInvariantRate};
}

void SmallShapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({1, 16, 32})->Args({1, 32, 32})->Args({1, 32, 1})->Args({1, 256, 10});
  benchmark->Args({64, 256, 10})->Args({128, 256, 1})->Args({128, 13, 256})->Args({128, 128, 32});
}

void LargeShapes(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({1, 256, 256})->Args({1, 1024, 512})->Args({4, 256, 1024})->Args({16, 128, 512});
  benchmark->Args({32, 1024, 512})->Args({64, 1024, 512})->Args({64, 812, 428});
  benchmark->Args({128, 256, 1024})
      ->Args({3136, 64, 256})
      ->Args({784, 512, 128})
      ->Args({49, 2048, 512});
}

BENCHMARK_CAPTURE(Layer, dense, false)->Apply(SmallShapes)->Apply(LargeShapes);
BENCHMARK_CAPTURE(Layer, after_relu, true)->Apply(LargeShapes);

}  // namespace
}  // namespace tenon
#endif
