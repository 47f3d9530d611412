// Common runs of elementwise and row ops on one core, fused and as single ops. Each is a whole
// call, so subtract the time of `Run/Negation/1/1/0` to see the ops alone.
#include <random>

#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"

namespace tenon {
namespace {

using Value = GraphText::Value;
using Formula = Value (*)(GraphText& g, const Value& x, int64_t columns);

Value Negation(GraphText& g, const Value& x, int64_t /*columns*/) { return g.Op("Neg", {x}); }

Value Threshold(GraphText& g, const Value& x, int64_t /*columns*/) {
  return g.Op("SelectV2", {g.Op("Greater", {x, g.Float(0.5)}, "", "*xi1"), x, g.Float(0)});
}

Value LayerNorm(GraphText& g, const Value& x, int64_t columns) {
  const auto average = [&](const Value& v) {
    return g.Op("Mean", {v, g.Int(-1)}, "keep_dims = true");
  };
  const auto weights = [&](const char* value) { return g.Constant(value, Cat(columns, "xf32")); };
  const Value mean = average(x);
  const Value variance = average(g.Op("SquaredDifference", {x, mean}));
  const Value scale = g.Op("Rsqrt", {g.Op("AddV2", {variance, g.Float(1e-5)})});
  const Value standard = g.Op("Mul", {g.Op("Sub", {x, mean}), scale});
  return g.Op("AddV2", {g.Op("Mul", {standard, weights("1.5")}), weights("0.5")});
}

Value Gelu(GraphText& g, const Value& x, int64_t /*columns*/) {
  const Value erf = g.Op("Erf", {g.Op("Mul", {x, g.Float(0.707107)})});
  return g.Op("Mul", {g.Op("Mul", {x, g.Float(0.5)}), g.Op("AddV2", {erf, g.Float(1)})});
}

Value MaskedSoftmax(GraphText& g, const Value& x, int64_t columns) {
  const Value mask = g.Constant("-1.0", Cat(columns, "xf32"));
  return g.Op("Softmax", {g.Op("AddV2", {g.Op("Mul", {x, g.Float(0.125)}), mask})});
}

// The columns hold the four gates, then the cell.
Value LstmGates(GraphText& g, const Value& x, int64_t columns) {
  const auto part = [&](int64_t index) { return g.Columns(x, index * columns / 5, columns / 5); };
  const auto gated = [&](int64_t gate, const Value& v) {
    return g.Op("Mul", {g.Op("Sigmoid", {part(gate)}), v});
  };
  const Value cell = g.Op("AddV2", {gated(1, part(4)), gated(0, g.Op("Tanh", {part(2)}))});
  return gated(3, g.Op("Tanh", {cell}));
}

void Run(benchmark::State& state, Formula formula) {
  const int64_t columns = state.range(1);
  GraphText g;
  const Value y = formula(g, g.Input(Cat("?x", columns, "xf32")), columns);
  const std::string bytes =
      Compile(ModelSource::Text(g.Returning({y})), {.fuse = state.range(2) != 0}).value();
  const Model model = Model::LoadFromMemory(bytes, {.threads = 1}).value();

  Tensor x = Tensor::Allocate(DType::kFloat32, {state.range(0), columns}).value();
  std::mt19937 random(columns);
  for (float& value : x.mutable_values<float>()) value = std::normal_distribution<float>()(random);
  std::vector<Tensor> outputs;
  while (state.KeepRunning()) {
    if (!model.Run(model.signatures()[0], {&x, 1}, outputs).ok()) state.SkipWithError("it failed");
  }
  state.SetItemsProcessed(state.iterations() * x.num_elements());
}

template <int64_t kColumns>
void Sizes(benchmark::internal::Benchmark* sizes) {
  sizes->ArgNames({"rows", "columns", "fused"})->ArgsProduct({{1, 512}, {kColumns}, {0, 1}});
}

BENCHMARK_CAPTURE(Run, Negation, Negation)->Args({1, 1, 0})->Args({512, 256, 0});
BENCHMARK_CAPTURE(Run, Threshold, Threshold)->Args({512, 256, 0});
BENCHMARK_CAPTURE(Run, LayerNorm, LayerNorm)->Apply(Sizes<96>)->Apply(Sizes<256>);
BENCHMARK_CAPTURE(Run, Gelu, Gelu)->Apply(Sizes<256>);
BENCHMARK_CAPTURE(Run, MaskedSoftmax, MaskedSoftmax)->Apply(Sizes<8>)->Apply(Sizes<128>);
BENCHMARK_CAPTURE(Run, LstmGates, LstmGates)->Apply(Sizes<640>);

}  // namespace
}  // namespace tenon
