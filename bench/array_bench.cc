// Ops that move elements, on one core. Each is a whole call on a [rows, 64, 32] operand.
#include <algorithm>

#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"

namespace tenon {
namespace {

using Value = GraphText::Value;
using Formula = Value (*)(GraphText& g, const Value& x);

Value SwapInnerAxes(GraphText& g, const Value& x) {
  return g.Op("Transpose", {x, g.Constant("[0, 2, 1]", "3xi32")});
}

Value SwapOuterAxes(GraphText& g, const Value& x) {
  return g.Op("Transpose", {x, g.Constant("[1, 0, 2]", "3xi32")});
}

Value Slice(GraphText& g, const Value& x) { return g.Columns(x, 4, 24); }

Value Concat(GraphText& g, const Value& x) { return g.Op("ConcatV2", {x, x, g.Int(-1)}); }

Value Pad(GraphText& g, const Value& x) {
  return g.Op("Pad", {x, g.Constant("[[0, 0], [1, 1], [1, 1]]", "3x2xi32")});
}

Value Gather(GraphText& g, const Value& x) {
  return g.Op("GatherV2", {x, g.Constant("[9, 2, 60, 31, 7, 7, 44, 0]", "8xi32"), g.Int(1)});
}

// Writes x to each item of a list, in a chain of 100 ops.
Value ListWrites(GraphText& g, const Value& x) {
  constexpr int kItems = 100;
  constexpr const char* kList = "!tf_type.variant";
  const Value owned = g.Op("Neg", {x});
  Value list = g.Op("TensorListReserve", {g.Int(-1), g.Int(kItems)}, "", kList);
  for (int i = 0; i < kItems; ++i) {
    list = g.Op("TensorListSetItem", {list, g.Int(i), owned}, "", kList);
  }
  return g.Op("TensorListGetItem", {list, g.Int(0), g.Int(-1)});
}

void Run(benchmark::State& state, Formula formula) {
  GraphText g;
  const Value y = formula(g, g.Input("?x64x32xf32"));
  const std::string bytes = Compile(ModelSource::Text(g.Returning({y})), {.fuse = false}).value();
  const Model model = Model::LoadFromMemory(bytes, {.threads = 1}).value();
  Tensor x = Tensor::Allocate(DType::kFloat32, {state.range(0), 64, 32}).value();
  std::ranges::fill(x.mutable_values<float>(), 1);
  std::vector<Tensor> outputs;
  while (state.KeepRunning()) {
    if (!model.Run(model.signatures()[0], {&x, 1}, outputs).ok()) {
      return state.SkipWithError("it failed");
    }
  }
  state.SetBytesProcessed(state.iterations() * static_cast<int64_t>(outputs[0].num_bytes()));
}

BENCHMARK_CAPTURE(Run, SwapInnerAxes, SwapInnerAxes)->Arg(1)->Arg(32);
BENCHMARK_CAPTURE(Run, SwapOuterAxes, SwapOuterAxes)->Arg(32);
BENCHMARK_CAPTURE(Run, Slice, Slice)->Arg(1)->Arg(32);
BENCHMARK_CAPTURE(Run, Concat, Concat)->Arg(1)->Arg(32);
BENCHMARK_CAPTURE(Run, Pad, Pad)->Arg(1)->Arg(32);
BENCHMARK_CAPTURE(Run, Gather, Gather)->Arg(1)->Arg(32);
BENCHMARK_CAPTURE(Run, ListWrites, ListWrites)->Arg(1);

}  // namespace
}  // namespace tenon
