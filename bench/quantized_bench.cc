// Matrix products and convolutions in int8 beside the same in float32. Each is a whole call on one
// core. `GOP` counts a multiplication and an addition for each term.
#include <random>

#include "absl/strings/escaping.h"
#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tests/support/graph_text.h"

namespace tenon {
namespace {

using Value = GraphText::Value;

// How a product is spelled.
enum class Form : uint8_t {
  kFloat,
  kInt8,
  kWeightOnly,     // Floats, with weights that are stored as int8.
  kFloatOperands,  // In these two, the weights are an input.
  kInt8Operands,
};

Tensor RandomTensor(DType dtype, const Shape& shape) {
  std::mt19937 random(0);
  Tensor tensor = Tensor::Allocate(dtype, shape).value();
  for (int64_t i = 0; i < tensor.num_elements(); ++i) {
    const auto value = static_cast<int8_t>(random());
    if (dtype == DType::kInt8) {
      tensor.mutable_data<int8_t>()[i] = value;
    } else {
      tensor.mutable_data<float>()[i] = value;
    }
  }
  return tensor;
}

std::string TypeOf(const Tensor& tensor) {
  std::string type;
  for (int64_t size : tensor.shape()) type += Cat(size, 'x');
  return type + (tensor.dtype() == DType::kInt8 ? "i8" : "f32");
}

Value Constant(GraphText& g, const Tensor& tensor) {
  const std::string digits = absl::BytesToHexString({tensor.data<char>(), tensor.num_bytes()});
  return g.Constant(Cat("\"0x", digits, '"'), TypeOf(tensor));
}

void Time(benchmark::State& state, Form form, const Shape& x_shape, const Shape& weight_shape) {
  const bool is_integer = form == Form::kInt8 || form == Form::kInt8Operands;
  const bool takes_weights = form == Form::kFloatOperands || form == Form::kInt8Operands;
  std::vector<Tensor> inputs = {RandomTensor(is_integer ? DType::kInt8 : DType::kFloat32, x_shape)};
  const Tensor weights =
      RandomTensor(form == Form::kWeightOnly ? DType::kInt8 : inputs[0].dtype(), weight_shape);
  if (takes_weights) inputs.push_back(weights);

  GraphText g;
  const char* type = is_integer ? "*xi32" : "*xf32";
  const Value x = g.Input(TypeOf(inputs[0]));
  const Value w = takes_weights ? g.Input(TypeOf(weights)) : Constant(g, weights);
  const GraphText::Values operands = {g.Op("Cast", {x}, "", type), g.Op("Cast", {w}, "", type)};
  const Value y = x_shape.rank() == 2 ? g.Op("MatMul", operands, "", type)
                                      : g.Op("Conv2D", operands,
                                             R"(strides = [1, 1, 1, 1], padding = "SAME")", type);
  const Model model =
      Model::LoadFromMemory(Compile(ModelSource::Text(g.Returning({y}))).value(), {.threads = 1})
          .value();
  std::vector<Tensor> outputs;
  while (state.KeepRunning()) {
    if (!model.Run(model.signatures()[0], inputs, outputs).ok()) {
      return state.SkipWithError("it failed");
    }
  }
  const int64_t terms = x_shape.Product(0, x_shape.rank() - 1) * weights.num_elements();
  state.counters["GOP"] = {2e-9 * static_cast<double>(terms),
                           benchmark::Counter::kIsIterationInvariantRate};
}

// The arguments are m, k and n.
void MatMul(benchmark::State& state, Form form) {
  Time(state, form, {state.range(0), state.range(1)}, {state.range(1), state.range(2)});
}

// The arguments are the image's side, the filter's side, and the channels.
void Conv(benchmark::State& state, Form form) {
  Time(state, form, {1, state.range(0), state.range(0), state.range(2)},
       {state.range(1), state.range(1), state.range(2), state.range(2)});
}

void Matrices(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({1, 1024, 1024})->Args({64, 1024, 512})->Args({512, 1024, 1024});
}

void Images(benchmark::internal::Benchmark* benchmark) {
  benchmark->Args({56, 1, 64})->Args({28, 3, 128});
}

BENCHMARK_CAPTURE(MatMul, float32, Form::kFloat)->Apply(Matrices);
BENCHMARK_CAPTURE(MatMul, int8, Form::kInt8)->Apply(Matrices);
BENCHMARK_CAPTURE(MatMul, weight_only, Form::kWeightOnly)->Apply(Matrices);
BENCHMARK_CAPTURE(MatMul, float32_operands, Form::kFloatOperands)->Apply(Matrices);
BENCHMARK_CAPTURE(MatMul, int8_operands, Form::kInt8Operands)->Apply(Matrices);
BENCHMARK_CAPTURE(Conv, float32, Form::kFloat)->Apply(Images);
BENCHMARK_CAPTURE(Conv, int8, Form::kInt8)->Apply(Images);
BENCHMARK_CAPTURE(Conv, weight_only, Form::kWeightOnly)->Apply(Images);

}  // namespace
}  // namespace tenon
