#include <algorithm>
#include <limits>
#include <numeric>

#include "tests/conv/reference.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

float Largest(const std::vector<float>& values) { return std::ranges::max(values); }
float Average(const std::vector<float>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0f) / static_cast<float>(values.size());
}

using PoolingTest = OnEveryTarget;
INSTANTIATE_ON_EVERY_TARGET(PoolingTest);

TEST_P(PoolingTest, MatchesTheDefinition) {
  for (int trial = 0; trial < 100; ++trial) {
    const TestWindow window = RandomWindow(1);
    const Tensor input = RandomImages(window, OneOf({1, 5, 16, 85}));
    const OpTestOptions options = {window.AsAttributes(), {}, 1 + trial % 2};
    ASSERT_TRUE(Same(Apply("MaxPool", {input}, options), ReferencePool(input, window, Largest)))
        << window << input;
    if (window.padding == "EXPLICIT") continue;
    ASSERT_TRUE(
        Near(Apply("AvgPool", {input}, options), ReferencePool(input, window, Average), 1e-6))
        << window << input;
  }
}

TEST_P(PoolingTest, ZeroPaddingCounts) {
  for (int trial = 0; trial < 30; ++trial) {
    const TestWindow bare = {{Between(1, 3), Between(1, 3)}, {Between(1, 2), Between(1, 2)}};
    TestWindow window = bare;
    window.padding = "EXPLICIT";
    window.before = {Between(0, 3), Between(0, 3)};
    window.after = {Between(0, 3), Between(0, 3)};
    const Tensor input = RandomImages(window, 19);
    const List pads = window.ExplicitPaddings();
    const Tensor padded = Apply("Pad", {input, Tensor::FromValues<int64_t>({4, 2}, pads).value()});
    EXPECT_TRUE(Same(Apply("_ZeroPaddedMaxPool", {input}, {window.AsAttributes()}),
                     ReferencePool(padded, bare, Largest)));
    EXPECT_TRUE(Near(Apply("_ZeroPaddedAvgPool", {input}, {window.AsAttributes()}),
                     ReferencePool(padded, bare, Average), 1e-6));
  }
}

TEST_P(PoolingTest, MaximumPassesOverNanAndStartsFromTheLowestNumber) {
  using Limits = std::numeric_limits<float>;
  const float nan = Limits::quiet_NaN();
  const Tensor input = MakeTensor<float>({1, 1, 6, 1}, {1, nan, nan, 2, nan, -Limits::infinity()});
  EXPECT_THAT(
      ValuesOf<float>(Apply("MaxPool", {input}, {TestWindow{{1, 2}, {1, 2}}.AsAttributes()})),
      ElementsAre(1, 2, Limits::lowest()));
}

TEST(MaxPoolTest, TakesIntegersAndItsWindowAsOperands) {
  const Tensor got = Apply(
      "MaxPoolV2",
      {MakeTensor<int8_t>({1, 1, 3, 1}, {-7, -9, -8}), Vector({1, 1, 2, 1}), Vector({1, 1, 1, 1})},
      {{{"padding", "SAME"}}});
  EXPECT_THAT(ValuesOf<int8_t>(got), ElementsAre(-7, -8, -8));
}

TEST(MaxPoolTest, PoolsChannels) {
  const Attributes attributes = {
      {"ksize", List{1, 1, 1, 2}}, {"strides", List{1, 1, 1, 2}}, {"padding", "VALID"}};
  EXPECT_TRUE(Same(Apply("MaxPool", {MakeTensor({1, 1, 1, 4}, {1, 5, 7, 2})}, {attributes}),
                   MakeTensor({1, 1, 1, 2}, {5, 7})));
  EXPECT_TRUE(FailsWith(RunOp("MaxPool", {MakeTensor({1, 1, 1, 3}, {1, 5, 7})}, {attributes}),
                        kInvalid, "a multiple of 2 channels"));
}

TEST(MaxPoolTest, RefusesAWindowOfPaddingAlone) {
  const TestWindow window = {.taps = {2, 1}, .padding = "EXPLICIT", .before = {2, 0}};
  EXPECT_TRUE(FailsWith(RunOp("MaxPool", {MakeTensor({1, 1, 1, 1}, {1})}, {window.AsAttributes()}),
                        kInvalid, "padding 2 on axis 1"));
}

TEST(MaxPoolTest, CentersSparseWindowsOnlyWithThreeAxes) {
  const Tensor line = MakeTensor<float>({1, 1, 1, 4, 1}, {1, 2, 3, 4});
  const auto pool = [](std::string_view op, const Tensor& input, const List& strides) {
    const Attributes attributes = {
        {"ksize", List(strides.size(), 1)}, {"strides", strides}, {"padding", "SAME"}};
    return ValuesOf<float>(Apply(op, {input}, {attributes}));
  };
  EXPECT_THAT(pool("MaxPool3D", line, {1, 1, 1, 4, 1}), ElementsAre(2));
  EXPECT_THAT(pool("MaxPool", line.View({1, 1, 4, 1}), {1, 1, 4, 1}), ElementsAre(1));
}

TEST(AvgPoolTest, PoolsThreeAxesWithChannelsFirst) {
  const Attributes attributes = {{"ksize", List{1, 1, 2, 1, 2}},
                                 {"strides", List{1, 1, 1, 1, 1}},
                                 {"padding", "VALID"},
                                 {"data_format", "NCDHW"}};
  EXPECT_TRUE(
      Same(Apply("AvgPool3D", {MakeTensor<double>({1, 2, 2, 1, 2}, {1, 2, 3, 4, 5, 6, 7, 8})},
                 {attributes}),
           MakeTensor<double>({1, 2, 1, 1, 1}, {2.5, 6.5})));
}

}  // namespace
}  // namespace tenon
