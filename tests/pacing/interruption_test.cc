// Kernels whose one item is long must look for a deadline inside it. No clock is involved: the
// environment below says stop at the second look, and its parallel loops never look.
#include <algorithm>
#include <complex>

#include "runtime/catch_exceptions.h"
#include "runtime/evaluate.h"
#include "tenon/builtin_ops.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using List = std::vector<int64_t>;

class Impatient final : public OpEnvironment {
 public:
  using OpEnvironment::OpEnvironment;

  void Checkpoint() const override {
    if (++looks_ == 2) throw Interruption{absl::DeadlineExceededError("")};
  }

 private:
  mutable int looks_ = 0;
};

void ExpectStops(const std::string& name, const std::vector<Tensor>& inputs,
                 const Attributes& attributes = {}, std::vector<DType> results = {}) {
  std::vector<DType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &Tensor::dtype);
  if (results.empty()) results = {types[0]};
  ResourceTable resources;
  const auto op = BuiltinOps().Find(name)->Bind(attributes, types, results, resources);
  ASSERT_OK(op) << name;
  Impatient environment(nullptr, resources);
  const auto outcome = CatchExceptions([&] { return Evaluate(**op, inputs, environment); });
  EXPECT_TRUE(FailsWith(outcome, absl::StatusCode::kDeadlineExceeded, ""))
      << name << ' ' << inputs[0];
}

Tensor Repeated(const Tensor& element, const Shape& shape) {
  const Tensor sizes = Tensor::FromValues<int64_t>({shape.rank()}, shape).value();
  return Apply("Fill", {sizes, element}, {{}, {element.dtype()}});
}

template <typename T = float>
Tensor Filled(const Shape& shape, T value = 1) {
  return Repeated(Tensor::Scalar(value), shape);
}

Tensor Noise(const Shape& shape) {
  std::mt19937 random(1);
  return RandomTensor(shape, random);
}

Tensor Text(const std::string& text) {
  Tensor tensor = Tensor::Allocate(kString, {}).value();
  EXPECT_OK(tensor.SetString(0, text));
  return tensor;
}

TEST(Interruption, ReachesFactorizations) {
  const Tensor matrix = Noise({640, 640});
  for (const char* op : {"MatrixInverse", "MatrixDeterminant"}) ExpectStops(op, {matrix});
  for (const char* op : {"MatrixSolve", "MatrixTriangularSolve"}) ExpectStops(op, {matrix, matrix});
  ExpectStops("Cholesky", {Apply("MatrixDiag", {Filled({640})})});
  ExpectStops("Lu", {matrix}, {}, {kFloat32, kInt32});
  for (const char* op : {"Qr", "SelfAdjointEigV2"})
    ExpectStops(op, {matrix}, {}, {kFloat32, kFloat32});
  ExpectStops("Svd", {Noise({100, 100})}, {}, {kFloat32, kFloat32, kFloat32});
  ExpectStops("MatrixSolveLs", {Noise({300, 15}), Noise({300, 2000}), Tensor::Scalar(0.0)});
}

TEST(Interruption, ReachesProducts) {
  ExpectStops("BatchMatMulV2", {Filled({20, 1, 32, 1024}), Filled({20, 1024, 32})});
  const Tensor bytes = Filled<int8_t>({768, 768});
  ExpectStops("BatchMatMulV3", {bytes, bytes}, {}, {kInt32});
  ExpectStops(
      "SparseTensorDenseMatMul",
      {Filled<int64_t>({4000, 2}, 0), Filled({4000}), Vector<int64_t>({1, 1}), Filled({1, 4000})},
      {}, {kFloat32});
  ExpectStops("SparseSegmentSum", {Filled({1, 8192}), Filled({8192}, 0), Filled({8192}, 0)});
}

TEST(Interruption, ReachesInsideOneRowOfWindows) {
  const List ones = {1, 1, 1, 1};
  const Attributes window = {{"strides", ones}, {"padding", std::string("SAME")}};
  const auto with = [&](const char* name, const List& list) {
    Attributes all = window;
    all.push_back({name, list});
    return all;
  };
  const Tensor row = Filled({1, 1, 4000, 8});
  ExpectStops("DepthwiseConv2dNative", {row, Filled({1, 4000, 8, 1})}, window);
  ExpectStops("Conv2D", {Filled<double>({1, 1, 4000, 1}), Filled<double>({1, 4000, 1, 1})}, window);
  ExpectStops("Conv2DBackpropInput", {Vector({1, 1, 4000, 8}), Filled({1, 4000, 8, 8}), row},
              window, {kFloat32});
  ExpectStops("AvgPool", {row}, with("ksize", {1, 1, 4000, 1}));
  ExpectStops("Dilation2D", {row, Filled({1, 4000, 8})}, with("rates", ones));
  ExpectStops("LRN", {Filled({1, 1, 1, 4000})}, {{"depth_radius", int64_t{4000}}});
}

TEST(Interruption, ReachesSortsScansAndTransforms) {
  const Tensor line = Noise({400'000});
  const Tensor numbers = Apply("Bitcast", {line}, {{}, {kInt32}});
  ExpectStops("TopKV2", {line, Tensor::Scalar(400'000)}, {}, {kFloat32, kInt32});
  ExpectStops("_HloSort", {Apply("Cast", {numbers}, {{}, {kInt64}}), line}, {}, {kFloat32});
  ExpectStops("CumulativeLogsumexp", {line, Tensor::Scalar(0)});
  ExpectStops("Unique", {line}, {}, {kFloat32, kInt32});
  ExpectStops("DenseToDenseSetOperation", {numbers.View({1, 400'000}), numbers.View({1, 1})},
              {{"set_operation", std::string("union")}}, {kInt64, kInt32, kInt64});
  ExpectStops("FFT", {Filled<std::complex<float>>({1 << 19})});
  ExpectStops("StatelessMultinomial", {Filled({1, 2}), Tensor::Scalar(100'000), Vector({1, 2})}, {},
              {kInt64});
}

TEST(Interruption, ReachesSearches) {
  ExpectStops("NonMaxSuppression", {Filled({4000, 4}), Filled({4000}), Tensor::Scalar(4000)}, {},
              {kInt32});
  ExpectStops("CTCBeamSearchDecoder", {Filled({2, 1, 1000}), Vector({2})},
              {{"beam_width", int64_t{1'000'000}}}, {kInt64, kInt64, kInt64, kFloat32});
}

TEST(Interruption, ReachesTextThatManyElementsView) {
  const Tensor texts = Repeated(Text(std::string(100'000, ' ')), {200});
  ExpectStops("StringToHashBucketFast", {texts}, {{"num_buckets", int64_t{2}}}, {kInt64});
  ExpectStops("StringStrip", {texts});
  ExpectStops("EncodeBase64", {texts});
  ExpectStops("RegexFullMatch", {texts, Text(" *")}, {}, {kBool});
  ExpectStops("StringSplit", {texts, Text(" ")}, {}, {kInt64, kString, kInt64});
  ExpectStops("UnicodeDecode", {texts}, {}, {kInt64, kInt32});
}

TEST(Interruption, ReachesBetweenTheMatchesInOneString) {
  ExpectStops("RegexReplace", {Text(std::string(10'000, 'a')), Text("a*b|a"), Text("c")});
}

TEST(Interruption, ReachesImageCodecs) {
  if (BuiltinOps().Find("EncodePng") == nullptr) GTEST_SKIP() << "They are not built.";
  const Tensor image = Apply("Bitcast", {Noise({500, 125})}, {{}, {kUint8}}).View({500, 500, 1});
  for (const std::string format : {"Png", "Jpeg"}) {
    ExpectStops("Encode" + format, {image}, {}, {kString});
    ExpectStops("Decode" + format, {Apply("Encode" + format, {image}, {{}, {kString}})}, {},
                {kUint8});
  }
}

}  // namespace
}  // namespace tenon
