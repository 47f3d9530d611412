#include "ops/visit_type.h"
#include "tests/conv/reference.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

template <typename To, typename From = float>
Tensor Converted(const Tensor& tensor) {
  Tensor result = Tensor::Allocate(kDTypeOf<To>, tensor.shape()).value();
  std::ranges::transform(tensor.values<From>(), result.mutable_data<To>(),
                         [](From value) { return static_cast<To>(value); });
  return result;
}

Tensor ChannelsFirst(const Tensor& images) {
  return Apply("Transpose", {images, Vector({0, 3, 1, 2})});
}

using ConvolutionTest = OnEveryTarget;
INSTANTIATE_ON_EVERY_TARGET(ConvolutionTest);

TEST_P(ConvolutionTest, MatchesTheDefinition) {
  for (int trial = 0; trial < 150; ++trial) {
    const TestWindow window = trial % 8 == 0 ? TestWindow{} : RandomWindow(3);
    const int64_t groups = OneOf({1, 1, 1, 2, 3});
    const int64_t depth = OneOf({1, 3, 8, 33});
    const Tensor input = RandomImages(window, groups * depth);
    const Tensor filter = RandomFilter(window, depth, groups * OneOf({1, 5, 16, 70}));
    ASSERT_TRUE(Near(Apply("Conv2D", {input, filter}, {window.AsAttributes(), {}, 1 + trial % 3}),
                     ReferenceConvolution(input, filter, window), 1e-5))
        << window << input << filter;
  }
}

TEST_P(ConvolutionTest, DepthwiseMatchesTheDefinition) {
  for (int trial = 0; trial < 200; ++trial) {
    const int64_t taps = OneOf({3, 5});
    const TestWindow window =
        trial % 3 == 0 ? RandomWindow(2)
                       : WithRandomPadding({{taps, taps}, {Between(1, 2), Between(1, 2)}});
    const int64_t channels = OneOf({1, 7, 16, 40});
    const int64_t multiplier = OneOf({1, 1, 1, 2});
    const Tensor input = RandomImages(window, channels);
    const Tensor filter = RandomFilter(window, 1, channels * multiplier);
    const Tensor by_channel = filter.View({window.taps[0], window.taps[1], channels, multiplier});
    ASSERT_TRUE(Near(Apply("DepthwiseConv2dNative", {input, by_channel},
                           {window.AsAttributes(), {}, 1 + trial % 2}),
                     ReferenceConvolution(input, filter, window), 1e-5))
        << window << input << by_channel;
  }
}

TEST_P(ConvolutionTest, OtherTypesAndLayoutsAgreeWithFloat32) {
  for (int trial = 0; trial < 20; ++trial) {
    const TestWindow window = {.taps = {2, 3}, .strides = {2, 1}, .padding = "SAME"};
    const Tensor input = RandomImages(window, 4);
    const Tensor filter = RandomFilter(window, OneOf({1, 2, 4}), 8);
    const Tensor want = ReferenceConvolution(input, filter, window);
    const auto in_type = [&]<typename T>(T) {
      return Converted<float, T>(
          Apply("Conv2D", {Converted<T>(input), Converted<T>(filter)}, {window.AsAttributes()}));
    };
    EXPECT_TRUE(Near(in_type(double{}), want, 1e-6));
    EXPECT_TRUE(Near(in_type(Float16{}), want, 5e-3));
    EXPECT_TRUE(Near(in_type(Bfloat16{}), want, 4e-2));

    const Attributes nchw = {
        {"strides", List{1, 1, 2, 1}}, {"padding", "SAME"}, {"data_format", "NCHW"}};
    EXPECT_TRUE(
        Near(Apply("Conv2D", {ChannelsFirst(input), filter}, {nchw}), ChannelsFirst(want), 1e-5));
  }
}

TEST_P(ConvolutionTest, ThreeAxesSumTheirPlanes) {
  const TestWindow window = {.taps = {3, 3}, .padding = "SAME"};
  const Tensor planes = RandomTensor({2, 5, 4, 3}, random_);
  const Tensor filter = RandomTensor({3, 3, 3, 3, 6}, random_);
  const auto plane = [&](int index, int tap) {
    return ReferenceConvolution(ImageOf(planes, index), filter.View({3, 3, 3, 6}, tap * 162),
                                window);
  };
  const Tensor got = Apply("Conv3D", {planes.View({1, 2, 5, 4, 3}), filter},
                           {{{"strides", List{1, 1, 1, 1, 1}}, {"padding", "SAME"}}});
  for (int z = 0; z < 2; ++z) {
    const Tensor want = ReferenceEpilogue(plane(0, 1 - z), plane(1, 2 - z), nullptr, "None");
    EXPECT_TRUE(Near(ImageOf(got.View({2, 5, 4, 6}), z), want, 1e-5));
  }
}

TEST(Conv2DTest, IntegersWrapAround) {
  const Tensor got =
      Apply("Conv2D", {MakeTensor({1, 1, 2, 1}, {1 << 30, -3}), MakeTensor({1, 1, 1, 1}, {4})},
            {TestWindow().AsAttributes()});
  EXPECT_THAT(ValuesOf<int32_t>(got), ElementsAre(0, -12));
}

TEST(Conv2DTest, PaddingAloneGivesZeros) {
  const TestWindow window = {.padding = "EXPLICIT", .before = {1, 0}};
  const Tensor got =
      Apply("Conv2D", {MakeTensor<float>({1, 0, 2, 1}, {}), MakeTensor({1, 1, 1, 1}, {4.0f})},
            {window.AsAttributes()});
  EXPECT_TRUE(Same(got, MakeTensor({1, 1, 2, 1}, {0.0f, 0.0f})));
}

TEST(Conv2DTest, NamesWhatIsWrong) {
  std::mt19937 random;
  const auto run = [&](const Shape& input, const Shape& filter, const TestWindow& window = {}) {
    return RunOp("Conv2D", {RandomTensor(input, random), RandomTensor(filter, random)},
                 {window.AsAttributes()});
  };
  EXPECT_TRUE(FailsWith(run({2, 2, 1}, {1, 1, 1, 1}), kInvalid, "must have rank 4"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 1}, {1, 0, 1, 1}), kInvalid, "not be empty"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 3}, {1, 1, 2, 2}), kInvalid, "groups of 2"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 4}, {1, 1, 2, 3}), kInvalid, "among the 2 groups"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 1}, {4, 1, 1, 1}), kInvalid, "spans 4 does not fit axis 1"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 1}, {1, 1, 1, 1}, {.strides = {0, 1}}), kInvalid,
                        "strides [1,0,1,1]"));
  EXPECT_TRUE(FailsWith(run({1, 2, 2, 1}, {1, 1, 1, 1}, {.padding = "EXPLICIT", .before = {-1, 0}}),
                        kInvalid, "explicit_paddings"));
  // TensorFlow takes a window that is one too large.
  EXPECT_EQ(run({1, 2, 2, 1}, {3, 1, 1, 1})->at(0).shape(), Shape({1, 0, 2, 1}));
}

}  // namespace
}  // namespace tenon
