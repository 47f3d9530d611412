// Ranking, losses, normalization, decoding and transposed convolutions.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using List = std::vector<int64_t>;
using LayerTest = OnEveryTarget;

double Dot(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.data<float>(), a.data<float>() + a.num_elements(), b.data<float>(),
                            0.0);
}

TEST_P(LayerTest, TopKIsTheStartOfAStableSort) {
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<float> row(Between(1, trial % 2 == 0 ? 40 : 2000));
    for (float& x : row)
      x = static_cast<float>(Between(-trial, trial)) * (Between(0, 1) ? 1.f : -1.f);
    if (trial % 5 == 0) std::ranges::sort(row);
    const auto k = static_cast<int32_t>(Between(1, std::min<int64_t>(row.size(), 1 + 3 * trial)));
    std::vector<int32_t> want(row.size());
    std::iota(want.begin(), want.end(), 0);
    std::ranges::sort(want, {}, [&](int32_t i) { return std::pair(-row[i], i); });
    want.resize(k);
    for (const DType dtype : {DType::kFloat32, DType::kInt64}) {
      const Tensor x = Apply("Cast", {Floats(row)}, {.output_types = {dtype}});
      const auto got = RunOp("TopKV2", {x, Tensor::Scalar(k)}, {{}, {dtype, DType::kInt32}});
      ASSERT_EQ(ValuesOf<int32_t>(got->at(1)), want);
      ASSERT_TRUE(Same(got->at(0), Apply("Gather", {x, got->at(1)})));
      ASSERT_TRUE(Same(Apply("NthElement", {x, Tensor::Scalar(k - 1)}, {{{"reverse", true}}}),
                       x.View({}, want.back())));
    }
  }
}

TEST_P(LayerTest, InTopKCountsTiesAndDistrustsNan) {
  const Tensor scores = MakeTensor<float>({4, 3}, {1, 1, 0, 1, 1, 0, 9, 0, kNan, 1, 1, 1});
  EXPECT_TRUE(Same(Apply("InTopKV2", {scores, Vector({1, 2, 0, 3}), Tensor::Scalar(1)},
                         {.output_types = {DType::kBool}}),
                   Vector({true, false, false, false})));
}

TEST_P(LayerTest, CrossEntropiesAgreeOnOneHotLabels) {
  const Tensor logits = MakeTensor<float>({2, 2}, {0, 0, 500, 100});
  const OpTestOptions two = {.output_types = {DType::kFloat32, DType::kFloat32}};
  for (const auto& got :
       {RunOp("SparseSoftmaxCrossEntropyWithLogits", {logits, Vector({1, 1})}, two),
        RunOp("SoftmaxCrossEntropyWithLogits", {logits, Vector<float>({0, 1})}, two)}) {
    EXPECT_TRUE(Near(got->at(0), Vector<float>({std::log(2.0f), 400}), 1e-6));
    EXPECT_TRUE(Near(got->at(1), MakeTensor<float>({2, 2}, {0.5, -0.5, 1, -1}), 1e-6));
  }
  EXPECT_TRUE(Refuses("SparseSoftmaxCrossEntropyWithLogits", {logits, Vector({0, 2})}, "= 2", two));
}

TEST_P(LayerTest, LrnAgreesWithItsDefinition) {
  for (const float beta : {0.5f, 0.75f, 1.0f}) {
    const int64_t channels = Between(1, 70);
    const int64_t radius = Between(0, 5);
    const Tensor x = RandomTensor({2, 9, 7, channels}, random_);
    Tensor want = x.Clone().value();
    for (int64_t i = 0; i < x.num_elements(); ++i) {
      const int64_t before = std::min(radius, i % channels);
      const int64_t after = std::min(radius, channels - 1 - i % channels);
      const Tensor near = x.View({before + 1 + after}, i - before);
      want.mutable_data<float>()[i] /= static_cast<float>(std::pow(1 + Dot(near, near), beta));
    }
    EXPECT_TRUE(Near(Apply("LRN", {x}, {{{"depth_radius", radius}, {"beta", beta}}}), want, 1e-5));
  }
}

TEST_P(LayerTest, GreedyDecoderMergesRepeatsButNotAcrossBlanks) {
  const Tensor scores = MakeTensor<float>({4, 1, 2}, {1, 0, 2, 0, 0, 3, 4, 0});
  const auto got = RunOp(
      "CTCGreedyDecoder", {scores, Vector({4})},
      {{{"merge_repeated", true}}, {DType::kInt64, DType::kInt64, DType::kInt64, DType::kFloat32}});
  EXPECT_THAT(ValuesOf<int64_t>(got->at(0)), ElementsAre(0, 0, 0, 1));
  EXPECT_THAT(ValuesOf<int64_t>(got->at(1)), ElementsAre(0, 0));
  EXPECT_THAT(ValuesOf<int64_t>(got->at(2)), ElementsAre(1, 2));
  EXPECT_THAT(ValuesOf<float>(got->at(3)), ElementsAre(-10));
}

TEST_P(LayerTest, SparseWindowsLieInTheMiddleOfAVolume) {
  const Tensor x = MakeTensor<float>({1, 1, 1, 3, 1}, {1, 2, 3});
  const Tensor middle = MakeTensor<float>({1, 1, 1, 1, 1}, {2});
  const OpTestOptions options = {
      {{"strides", List{1, 1, 1, 3, 1}}, {"ksize", List(5, 1)}, {"padding", std::string("SAME")}}};
  EXPECT_TRUE(Same(Apply("MaxPool3D", {x}, options), middle));
  EXPECT_TRUE(Same(Apply("AvgPool3D", {x}, options), middle));
  EXPECT_TRUE(Same(Apply("Conv3D", {x, x.View(middle.shape())}, options), middle));
}

// For any x and y, conv(x) . y equals x . transposed(y).
TEST_P(LayerTest, TransposedConvolutionIsTheAdjoint) {
  for (int trial = 0; trial < 100; ++trial) {
    const bool depthwise = trial % 3 == 0;
    const Shape shape = {Between(1, 2), Between(5, 9), Between(5, 20), Between(1, trial + 1)};
    const Tensor x = RandomTensor(shape, random_);
    const Tensor filter =
        RandomTensor({Between(1, 3), Between(1, 3), shape[3], Between(1, 4)}, random_);
    const OpTestOptions options = {{{"strides", List{1, Between(1, 3), Between(1, 3), 1}},
                                    {"dilations", List{1, Between(1, 2), Between(1, 2), 1}},
                                    {"padding", std::string(trial % 2 == 0 ? "SAME" : "VALID")}},
                                   {DType::kFloat32},
                                   /*threads=*/2};
    const std::string op = depthwise ? "DepthwiseConv2dNative" : "Conv2D";
    const Tensor forward = Apply(op, {x, filter}, options);
    const Tensor y = RandomTensor(forward.shape(), random_);
    const Tensor sizes = Vector<int64_t>({shape[0], shape[1], shape[2], shape[3]});
    ASSERT_NEAR(Dot(x, Apply(op + "BackpropInput", {sizes, filter, y}, options)), Dot(forward, y),
                1e-2);
  }
}

TENON_TEST_ON_EVERY_TARGET(LayerTest);

}  // namespace
}  // namespace tenon
