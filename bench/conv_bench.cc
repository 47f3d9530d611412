// Float32 convolutions and pooling, on the layers of common image models. `GFLOP/s` counts the
// plain sum, so Winograd's method can take it above the CPU's peak. The last argument is the
// threads.
#include <algorithm>
#include <random>

#include "benchmark/benchmark.h"
#include "ops/engines/winograd.h"
#include "runtime/evaluate.h"
#include "tenon/builtin_ops.h"

namespace tenon {
namespace {

using List = std::vector<int64_t>;

Tensor RandomFloats(const Shape& shape, float floor = -1) {
  static std::minstd_rand random(1);
  std::uniform_real_distribution<float> uniform(-1, 1);
  Tensor tensor = Tensor::Allocate(DType::kFloat32, shape).value();
  for (float& value : tensor.mutable_values<float>()) value = std::max(floor, uniform(random));
  return tensor;
}

// A square image after a ReLU.
Tensor Image(int64_t side, int64_t channels) { return RandomFloats({1, side, side, channels}, 0); }

Attributes SameWindow(int64_t stride) {
  return {{"strides", List{1, stride, stride, 1}}, {"padding", "SAME"}, {"activation", "Relu"}};
}

void Measure(benchmark::State& state, std::string_view name, const Attributes& attributes,
             const std::vector<Tensor>& operands, int threads) {
  ResourceTable resources;
  const std::unique_ptr<BoundOp> op =
      BuiltinOps()
          .Find(name)
          ->Bind(attributes, std::vector(operands.size(), DType::kFloat32), {DType::kFloat32},
                 resources)
          .value();
  const std::shared_ptr<Crew> crew = Crew::Create(DefaultExecutor(), threads);
  OpEnvironment environment(nullptr, resources, crew.get());
  for ([[maybe_unused]] auto trip : state) {
    benchmark::DoNotOptimize(Evaluate(*op, operands, environment).value());
  }
  std::vector<StaticOperand> shapes;
  shapes.reserve(operands.size());
  for (const Tensor& operand : operands) shapes.push_back({operand.shape()});
  state.counters["GFLOP/s"] = {InferShapes(*op, shapes).value().flops / 1e9,
                               benchmark::Counter::kIsIterationInvariantRate};
}

// Side, channels, filters, taps and stride.
void Packed(benchmark::State& state) {
  const int64_t channels = state.range(1);
  const int64_t filters = state.range(2);
  const int64_t taps = state.range(3);
  Attributes attributes = SameWindow(state.range(4));
  attributes.push_back({"skip_zeros", true});
  Measure(state, "_PackedConv2D", attributes,
          {Image(state.range(0), channels), RandomFloats({taps, taps, channels, filters}),
           RandomFloats({filters})},
          state.range(5));
}

// Side, channels and filters, and tile.
void Winograd(benchmark::State& state) {
  const int64_t channels = state.range(1);
  Measure(state, "_WinogradConv2D", SameWindow(1),
          {Image(state.range(0), channels),
           RandomFloats(WinogradFilterShape(state.range(2), channels, channels)),
           RandomFloats({channels})},
          state.range(3));
}

// Side, channels, taps and stride.
void Depthwise(benchmark::State& state) {
  const int64_t channels = state.range(1);
  const int64_t taps = state.range(2);
  Measure(state, "_FusedDepthwiseConv2D", SameWindow(state.range(3)),
          {Image(state.range(0), channels), RandomFloats({taps, taps, channels, 1}),
           RandomFloats({channels})},
          state.range(4));
}

// Side, channels, filters and stride of a block that is six times as wide inside.
void InvertedResidual(benchmark::State& state) {
  const int64_t channels = state.range(1);
  const int64_t inner = 6 * channels;
  const int64_t filters = state.range(2);
  const int64_t stride = state.range(3);
  Measure(state, "_ConvChain",
          {{"depthwise", List{0, 1, 0}},
           {"strides", List{1, 1, 1, 1, 1, stride, stride, 1, 1, 1, 1, 1}},
           {"dilations", List(12, 1)},
           {"paddings", std::vector<std::string>(3, "SAME")},
           {"explicit_paddings", List(24, 0)},
           {"activations", std::vector<std::string>{"Relu6", "Relu6", "None"}}},
          {Image(state.range(0), channels), RandomFloats({1, 1, channels, inner}),
           RandomFloats({inner}), RandomFloats({3, 3, inner, 1}), RandomFloats({inner}),
           RandomFloats({1, 1, inner, filters}), RandomFloats({filters})},
          state.range(4));
}

// Side and channels.
void MaxPool(benchmark::State& state) {
  Attributes attributes = SameWindow(2);
  attributes.push_back({"ksize", List{1, 3, 3, 1}});
  Measure(state, "MaxPool", attributes, {Image(state.range(0), state.range(1))}, state.range(2));
}

void Add(const char* name, void (*function)(benchmark::State&), const std::vector<List>& layers) {
  auto* family =
      benchmark::RegisterBenchmark(name, function)->Unit(benchmark::kMicrosecond)->UseRealTime();
  for (List layer : layers) {
    layer.push_back(1);
    family->Args(layer);
    layer.back() = 2;
    family->Args(layer);
  }
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  using tenon::Add;
  Add("Packed", tenon::Packed,
      {{224, 3, 64, 7, 2},
       {224, 3, 32, 3, 2},
       {56, 64, 256, 1, 1},
       {56, 256, 64, 1, 1},
       {14, 1024, 256, 1, 1},
       {56, 64, 64, 3, 2},
       {14, 256, 256, 3, 1},
       {7, 512, 512, 3, 1}});
  Add("Winograd", tenon::Winograd,
      {{56, 64, 4}, {28, 128, 4}, {14, 256, 4}, {14, 256, 2}, {7, 512, 2}});
  Add("Depthwise", tenon::Depthwise,
      {{112, 32, 3, 1},
       {112, 96, 3, 2},
       {28, 192, 3, 1},
       {14, 576, 3, 1},
       {7, 960, 3, 1},
       {14, 480, 5, 1},
       {14, 384, 7, 1}});
  Add("InvertedResidual", tenon::InvertedResidual,
      {{112, 16, 24, 2}, {56, 24, 24, 1}, {28, 32, 32, 1}, {14, 64, 64, 1}, {14, 96, 96, 1}});
  Add("MaxPool", tenon::MaxPool, {{112, 64}});
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
