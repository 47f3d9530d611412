// What the interpreter itself costs. Fusion is off, so that each op is an op of its own.
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"

namespace tenon {
namespace {

std::string CompileUnfused(const std::string& mlir) {
  return Compile(ModelSource::Text(mlir), {.fuse = false}).value();
}

Tensor Filled(Shape shape, float value) {
  Tensor tensor = Tensor::Allocate(DType::kFloat32, std::move(shape)).value();
  std::ranges::fill(tensor.mutable_values<float>(), value);
  return tensor;
}

void RunOrSkip(benchmark::State& state, const Model& model, std::span<const Tensor> inputs,
               std::vector<Tensor>& outputs) {
  const absl::Status status = model.Run(model.signatures()[0], inputs, outputs);
  if (!status.ok()) state.SkipWithError(status.ToString().c_str());
}

void Measure(benchmark::State& state, const std::string& mlir, const std::vector<Tensor>& inputs,
             int threads = 1) {
  const Model model = Model::LoadFromMemory(CompileUnfused(mlir), {.threads = threads}).value();
  std::vector<Tensor> outputs;
  for (auto _ : state) RunOrSkip(state, model, inputs, outputs);
}

void ReportTimeFor(benchmark::State& state, const char* unit, double count) {
  using benchmark::Counter;
  state.counters[unit] = Counter(count, Counter::kIsIterationInvariantRate | Counter::kInvert);
}

// x = op(x, y), with the ops in turn.
std::string Chain(int length, const std::vector<std::string>& ops, const char* type) {
  GraphText graph;
  GraphText::Value x = graph.Input(type);
  const GraphText::Value y = graph.Input(type);
  for (int i = 0; i < length; ++i) x = graph.Op(ops[i % ops.size()], {x, y}, "", type);
  return graph.Returning({x});
}

void OneCall(benchmark::State& state) {
  Measure(state, Chain(1, {"AddV2"}, "?x8xf32"), {Filled({1, 8}, 1), Filled({1, 8}, 2)});
}
BENCHMARK(OneCall);

void ScalarAdds(benchmark::State& state) {
  constexpr int kOps = 1000;
  Measure(state, Chain(kOps, {"AddV2"}, "f32"), {Filled({}, 1), Filled({}, 2)});
  ReportTimeFor(state, "per_op", kOps);
}
BENCHMARK(ScalarAdds);

// The model is loaded afresh when the shapes run out, so it never sees one twice.
void ShapesThatNeverRepeat(benchmark::State& state) {
  constexpr int kOps = 100;
  constexpr int64_t kMostElements = 64;
  std::vector<std::vector<Tensor>> requests;
  for (int64_t a = 1; a <= kMostElements; ++a) {
    for (int64_t b = 1; a * b <= kMostElements; ++b) {
      for (int64_t c = 1; a * b * c <= kMostElements; ++c) {
        requests.push_back({Filled({a, b, c}, 1), Filled({a, b, c}, 1)});
      }
    }
  }
  const std::string bytes =
      CompileUnfused(Chain(kOps, {"AddV2", "Mul", "Sub", "Maximum"}, "?x?x?xf32"));
  std::vector<Tensor> outputs;
  while (state.KeepRunningBatch(std::ssize(requests))) {
    state.PauseTiming();
    const Model model = Model::LoadFromMemory(bytes, {.threads = 1}).value();
    state.ResumeTiming();
    for (const std::vector<Tensor>& inputs : requests) RunOrSkip(state, model, inputs, outputs);
  }
  ReportTimeFor(state, "per_op", kOps);
}
BENCHMARK(ShapesThatNeverRepeat);

void CountingWhile(benchmark::State& state) {
  constexpr int kTrips = 1000;
  constexpr char kMlir[] = R"(
    func.func @main(%n: tensor<i32>) -> tensor<i32> {
      %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
      %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
      %count = "tf.WhileRegion"(%zero) ({
      ^bb0(%i: tensor<i32>):
        %more = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
        "tf.Yield"(%more) : (tensor<i1>) -> ()
      }, {
      ^bb0(%i: tensor<i32>):
        %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
        "tf.Yield"(%next) : (tensor<i32>) -> ()
      }) : (tensor<i32>) -> tensor<i32>
      return %count : tensor<i32>
    })";
  Measure(state, kMlir, {Tensor::Scalar(kTrips)});
  ReportTimeFor(state, "per_trip", kTrips);
}
BENCHMARK(CountingWhile);

// No op here is large enough to share between threads, so any gain comes from the streams. They are
// cut at compile time either way: it is the real number of rows that makes them light or heavy.
void TwoBranches(benchmark::State& state) {
  const auto depth = static_cast<int>(state.range(0));
  const int64_t rows = state.range(1);
  GraphText graph;
  const GraphText::Value weights = graph.Input("?x?xf32");
  GraphText::Values ends = {graph.Input("?x?xf32"), graph.Input("?x?xf32")};
  for (GraphText::Value& x : ends) {
    for (int i = 0; i < depth; ++i) x = graph.Op("Tanh", {graph.Op("MatMul", {x, weights})});
  }
  const std::string mlir = "module attributes {tfrt.cost_threshold = 1 : i64} {\n" +
                           graph.Returning({graph.Op("AddV2", ends)}) + "}";
  Measure(state, mlir, {Filled({64, 64}, 0.02f), Filled({rows, 64}, 1), Filled({rows, 64}, 2)},
          static_cast<int>(state.range(2)));
}
BENCHMARK(TwoBranches)
    ->ArgNames({"depth", "rows", "threads"})
    ->Args({200, 16, 1})
    ->Args({200, 16, 2})
    ->Args({4, 1, 1})
    ->Args({4, 1, 2})
    ->UseRealTime();

}  // namespace
}  // namespace tenon
