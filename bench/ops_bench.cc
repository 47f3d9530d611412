// Single ops by family on one core, at a small and a large size. Each call prepares the op anew,
// so the small size shows what a shape costs the first time that it is seen.
#include <random>
#include <string>
#include <vector>

#include "benchmark/benchmark.h"
#include "runtime/evaluate.h"
#include "runtime/resource_table.h"
#include "tenon/builtin_ops.h"

namespace tenon {
namespace {

using enum DType;

template <typename T, typename Distribution>
Tensor Random(const Shape& shape, Distribution distribution) {
  std::mt19937 random(shape.num_elements());
  Tensor tensor = Tensor::Allocate(kDTypeOf<T>, shape).value();
  for (T& value : tensor.mutable_values<T>()) value = distribution(random);
  return tensor;
}

Tensor Floats(const Shape& shape) {
  return Random<float>(shape, std::normal_distribution<float>());
}

Tensor IndicesBelow(int32_t limit, const Shape& shape) {
  return Random<int32_t>(shape, std::uniform_int_distribution<int32_t>(0, limit - 1));
}

Tensor Int32s(const Shape& shape, std::initializer_list<int32_t> values) {
  return Tensor::FromValues(shape, values).value();
}

// `count` strings, each of `words` words from a vocabulary of a thousand.
Tensor Texts(int64_t count, int words) {
  const Tensor choices = IndicesBelow(1000, {count, words});
  Tensor texts = Tensor::Allocate(kString, {count}).value();
  for (int64_t i = 0; i < count; ++i) {
    std::string text;
    for (const int32_t word : choices.values<int32_t>().subspan(i * words, words)) {
      text += (text.empty() ? "Word" : " Word") + std::to_string(word);
    }
    texts.SetString(i, text).IgnoreError();
  }
  return texts;
}

Tensor Int64s(int64_t count, int64_t (*value_at)(int64_t)) {
  Tensor tensor = Tensor::Allocate(kInt64, {count}).value();
  for (int64_t i = 0; i < count; ++i) tensor.mutable_data<int64_t>()[i] = value_at(i);
  return tensor;
}

struct Case {
  std::string family;
  std::string op;
  std::vector<Tensor> operands;
  Attributes attributes;
  std::vector<DType> results = {kFloat32};
};

// Each works on about side * side elements. `side` is a multiple of 32.
std::vector<Case> Cases(int32_t side) {
  const Tensor matrix = Floats({side, side});
  const Tensor image = matrix.View({1, side / 4, side / 4, 16});
  const Tensor heads = matrix.View({side / 32, 32, 4, side / 4});
  const Tensor rows = IndicesBelow(side, {side});
  const Tensor zero = Tensor::Scalar(0);
  const Tensor one = Tensor::Scalar(1);
  const Tensor count = Tensor::Scalar(side);
  const int32_t total = side * side;
  const Tensor lines = Texts(total / 128, 16);
  // Eight entries in each row of a sparse tensor.
  const Tensor places = Int64s(2 * int64_t{total}, [](int64_t i) {
                          return i % 2 == 0 ? i / 16 : i / 2 % 8;
                        }).View({total, 2});
  const Tensor extent = Tensor::FromValues<int64_t>({2}, {total / 8, 16}).value();
  const Tensor photo = Floats({1, side / 2, side / 2, 3});
  const Tensor smaller = Int32s({2}, {side / 4, side / 4});
  const Attribute same = {"padding", std::string("SAME")};
  const auto steps = [](const char* name, int64_t step) {
    return Attribute{name, std::vector<int64_t>{1, step, step, 1}};
  };
  return {
      {"array", "Transpose", {matrix, Int32s({2}, {1, 0})}},
      {"array", "ConcatV2", {matrix, matrix, one}},
      {"array", "GatherV2", {matrix, rows, zero}},
      {"array", "Pad", {matrix, Int32s({2, 2}, {1, 1, 1, 1})}},
      {"array", "Roll", {matrix, one, one}},
      {"array", "SpaceToDepth", {image}, {{"block_size", int64_t{2}}}},
      {"array", "TensorScatterAdd", {matrix, rows.View({side, 1}), matrix}},
      {"array", "OneHot", {rows, count, Tensor::Scalar(1.0f), Tensor::Scalar(0.0f)}},
      {"array", "Where", {IndicesBelow(2, {side, side})}, {}, {kInt64}},
      {"array", "Unique", {IndicesBelow(side, {side * side})}, {}, {kInt32, kInt32}},
      {"math", "AddV2", {matrix, matrix}},
      {"math", "Less", {matrix, Tensor::Scalar(0.0f)}, {}, {kBool}},
      {"math", "Cast", {matrix}, {}, {kInt32}},
      {"math", "Exp", {matrix}},
      {"math", "Pow", {matrix, Tensor::Scalar(5.0f)}},
      {"math", "Sin", {matrix}},
      {"math", "Lgamma", {matrix}},
      {"math", "Sum", {matrix, one}},
      {"math", "ArgMax", {matrix, one}, {}, {kInt64}},
      {"math", "Cumsum", {matrix, one}},
      {"math", "UnsortedSegmentSum", {matrix, rows, count}},
      {"math", "Bincount", {IndicesBelow(side, {side, side}), count, Floats({0})}},
      {"math", "Bucketize", {matrix}, {{"boundaries", std::vector<float>{-1, 0, 1}}}, {kInt32}},
      {"nn", "MatMul", {matrix, Floats({side, 32})}},
      {"nn", "Einsum", {heads, heads}, {{"equation", std::string("aecd,abcd->acbe")}}},
      {"nn", "Conv2D", {image, Floats({3, 3, 16, 16})}, {same, steps("strides", 1)}},
      {"nn",
       "Conv2DBackpropInput",
       {Int32s({4}, {1, side / 2, side / 2, 16}), Floats({3, 3, 16, 16}), image},
       {same, steps("strides", 2)}},
      {"nn", "MaxPool", {image}, {same, steps("strides", 2), steps("ksize", 3)}},
      {"nn", "Softmax", {matrix}},
      {"nn", "LRN", {image}},
      {"nn", "TopKV2", {matrix, Tensor::Scalar(10)}, {}, {kFloat32, kInt32}},
      {"text",
       "StringToHashBucketFast",
       {Texts(total, 1)},
       {{"num_buckets", int64_t{1000}}},
       {kInt64}},
      {"text", "StringLower", {lines}, {}, {kString}},
      {"text", "StringSplitV2", {lines, Texts(1, 0).View({})}, {}, {kInt64, kString, kInt64}},
      {"text",
       "StaticRegexReplace",
       {lines},
       {{"pattern", std::string("[0-4]")}, {"rewrite", std::string()}},
       {kString}},
      {"text",
       "UnicodeDecode",
       {lines},
       {{"input_encoding", std::string("UTF-8")}},
       {kInt64, kInt32}},
      {"text", "AsString", {IndicesBelow(side, {total})}, {}, {kString}},
      {"sparse", "SparseToDense", {places, extent, matrix.View({total}), Tensor::Scalar(0.0f)}},
      {"sparse",
       "SparseSegmentMean",
       {Floats({side, 8}), IndicesBelow(side, {total / 8}),
        Int64s(total / 8, [](int64_t i) { return i / 4; })}},
      {"signal", "RFFT", {matrix, Int32s({1}, {side})}, {}, {kComplex64}},
      {"signal",
       "AudioSpectrogram",
       {matrix.View({total, 1})},
       {{"window_size", int64_t{480}}, {"stride", int64_t{160}}}},
      {"image", "ResizeBilinear", {photo, Int32s({2}, {side, side / 3})}},
      {"image",
       "ScaleAndTranslate",
       {photo, smaller, Tensor::FromValues({2}, {0.5f, 0.5f}).value(), Floats({2})}},
      {"image", "RGBToHSV", {photo}},
      {"image",
       "NonMaxSuppressionV2",
       {matrix.View({total / 4, 4}), matrix.View({total / 4}), Tensor::Scalar(100),
        Tensor::Scalar(0.5f)},
       {},
       {kInt32}},
      {"linalg", "MatrixInverse", {matrix.View({total / 256, 16, 16})}},
      {"random", "StatelessRandomNormal", {Int32s({1}, {total}), Int32s({2}, {1, 2})}},
  };
}

absl::Status Measure(benchmark::State& state, const Case& c) {
  std::vector<DType> types;
  types.reserve(c.operands.size());
  for (const Tensor& operand : c.operands) types.push_back(operand.dtype());
  ResourceTable resources;
  TENON_ASSIGN_OR_RETURN(const std::unique_ptr<BoundOp> op,
                         BuiltinOps().Find(c.op)->Bind(c.attributes, types, c.results, resources));
  OpEnvironment environment(nullptr, resources);
  while (state.KeepRunning())
    TENON_RETURN_IF_ERROR(Evaluate(*op, c.operands, environment).status());
  return absl::OkStatus();
}

void Register(int32_t side) {
  for (const Case& c : Cases(side)) {
    const std::string name = Cat(c.family, '/', c.op, '/', side, 'x', side);
    benchmark::RegisterBenchmark(name.c_str(), [c, side](benchmark::State& state) {
      const absl::Status status = Measure(state, c);
      if (!status.ok()) state.SkipWithError(status.ToString().c_str());
      state.SetItemsProcessed(state.iterations() * side * side);
    });
  }
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  for (const int32_t side : {32, 1024}) tenon::Register(side);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
