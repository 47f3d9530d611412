#include <limits>

#include "ops/engines/winograd.h"
#include "tests/conv/reference.h"

namespace tenon {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

Tensor Packed(const Tensor& filter, int64_t groups) {
  Tensor packed = filter.Clone().value();
  PackFilter(filter.data<float>(), filter.shape().Product(0, 3), filter.shape()[3], groups,
             packed.mutable_data<float>());
  return packed;
}

Tensor Transformed(const Tensor& filter, int tile) {
  const int64_t channels = filter.shape()[2];
  const int64_t filters = filter.shape()[3];
  Tensor result =
      Tensor::Allocate(DType::kFloat32, WinogradFilterShape(tile, channels, filters)).value();
  TransformWinogradFilter(tile, filter.data<float>(), channels, filters,
                          result.mutable_data<float>());
  return result;
}

// Also checks that each image gets the same bits alone, and on any number of threads. `residual`
// is the position of that operand.
Tensor ApplyEveryWay(std::string_view op, const std::vector<Tensor>& operands,
                     const Attributes& attributes, size_t residual) {
  Tensor result = Apply(op, operands, {attributes});
  for (int threads : {2, 3}) {
    EXPECT_TRUE(Same(Apply(op, operands, {attributes, {}, threads}), result));
  }
  const int64_t last = result.shape()[0] - 1;
  std::vector<Tensor> alone = operands;
  alone[0] = ImageOf(operands[0], last);
  if (residual < operands.size()) alone[residual] = ImageOf(operands[residual], last);
  EXPECT_TRUE(Same(Apply(op, alone, {attributes, {}, 2}), ImageOf(result, last)));
  return result;
}

class FusedConvolutionTest : public OnEveryTarget {
 protected:
  std::string RandomActivation() { return OneOf({"None", "Relu", "Relu6", "Tanh"}); }

  // Runs `op` with `stored` in place of `filter`, and a random epilogue.
  void ExpectMatch(std::string_view op, const Tensor& input, const Tensor& filter,
                   const Tensor& stored, const TestWindow& window, bool has_residual) {
    const Tensor sums = ReferenceConvolution(input, filter, window);
    const std::string activation = RandomActivation();
    std::vector<Tensor> operands = {input, stored, RandomTensor({filter.shape()[3]}, random_)};
    operands[2].mutable_data<float>()[0] = 6;
    if (has_residual) operands.push_back(RandomTensor(sums.shape(), random_));
    const Attributes attributes =
        window.AsAttributes({{"activation", activation}, {"skip_zeros", true}});
    EXPECT_TRUE(Near(
        ApplyEveryWay(op, operands, attributes, 3),
        ReferenceEpilogue(sums, operands[2], has_residual ? &operands[3] : nullptr, activation),
        3e-5))
        << window << input << filter << activation;
  }
};
INSTANTIATE_ON_EVERY_TARGET(FusedConvolutionTest);

TEST_P(FusedConvolutionTest, PackedMatchesTheDefinition) {
  for (int trial = 0; trial < 50; ++trial) {
    const TestWindow window = trial % 5 == 0 ? TestWindow{} : RandomWindow(2);
    const int64_t groups = OneOf({1, 1, 2});
    const int64_t depth = OneOf({1, 3, 72});
    Tensor input = RandomImages(window, groups * depth, 7);
    for (float& value : input.mutable_values<float>()) value = std::max(value, 0.0f);
    const Tensor filter = RandomFilter(window, depth, groups * OneOf({1, 24, 72}));
    ExpectMatch("_PackedConv2D", input, filter, Packed(filter, groups), window, trial % 2 == 0);
  }
}

TEST_P(FusedConvolutionTest, DepthwiseMatchesTheDefinition) {
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t taps = Between(2, 5);
    const int64_t stride = Between(1, 2);
    const TestWindow window = WithRandomPadding({{taps, taps}, {stride, stride}});
    const int64_t channels = OneOf({5, 24, 96});
    const Tensor filter = RandomFilter(window, 1, channels);
    ExpectMatch("_FusedDepthwiseConv2D", RandomImages(window, channels, 20), filter,
                filter.View({taps, taps, channels, 1}), window, false);
  }
}

TEST_P(FusedConvolutionTest, WinogradMatchesTheDefinition) {
  for (int trial = 0; trial < 40; ++trial) {
    const TestWindow window = WithRandomPadding({.taps = {3, 3}});
    const int64_t channels = OneOf({3, 16, 24});
    const Tensor filter = RandomFilter(window, channels, OneOf({7, 64, 136}));
    ExpectMatch("_WinogradConv2D", RandomImages(window, channels, 14), filter,
                Transformed(filter, OneOf({2, 4})), window, trial % 2 == 0);
  }
}

TEST_P(FusedConvolutionTest, WinogradDoesNotSpreadInfinityOrNan) {
  using Limits = std::numeric_limits<float>;
  for (int trial = 0; trial < 24; ++trial) {
    const TestWindow window = {.taps = {3, 3}, .padding = "SAME"};
    Tensor input = RandomImages(window, 5);
    input.mutable_data<float>()[Between(0, input.num_elements() - 1)] =
        OneOf({Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
    const Tensor filter = RandomFilter(window, 5, 70);
    ExpectMatch("_WinogradConv2D", input, filter, Transformed(filter, OneOf({2, 4})), window,
                trial % 2 == 0);
  }
}

TEST_P(FusedConvolutionTest, ChainGivesTheBitsOfItsStages) {
  for (int trial = 0; trial < 60; ++trial) {
    Tensor want = RandomTensor({Between(1, 2), Between(1, 40), Between(1, 30), 8}, random_);
    std::vector<Tensor> operands = {want};
    List depthwise, strides, dilations, explicit_paddings;
    std::vector<std::string> paddings, activations;
    const int64_t stages = Between(1, 4);
    for (int64_t stage = 0; stage < stages; ++stage) {
      const int64_t channels = want.shape()[3];
      TestWindow window = OneOf({TestWindow{}, TestWindow{.taps = {3, 3}}, RandomWindow(2)});
      if (window.taps[0] > 1 || window.taps[1] > 1) window.padding = "SAME";
      if (Between(0, 4) == 0) window = {{2, 2}, {1, 1}, {1, 1}, "EXPLICIT", {4, 1}, {3, 0}};
      depthwise.push_back(Between(0, 1));
      const int64_t filters = depthwise.back() != 0 ? channels : OneOf({8, 24});
      std::vector<Tensor> own = {
          want, RandomFilter(window, channels, depthwise.back() != 0 ? 1 : filters),
          RandomTensor({filters}, random_)};
      activations.push_back(RandomActivation());
      const OpTestOptions options = {window.AsAttributes({{"activation", activations.back()}})};
      const char* op = depthwise.back() != 0 ? "_FusedDepthwiseConv2D" : "_PackedConv2D";
      want = Apply(op, own, options);
      if (stage + 1 == stages && depthwise.back() == 0 && trial % 2 == 0) {
        own.push_back(RandomTensor(want.shape(), random_));
        want = Apply(op, own, options);
      }
      operands.insert(operands.end(), own.begin() + 1, own.end());
      strides.insert(strides.end(), {1, window.strides[0], window.strides[1], 1});
      dilations.insert(dilations.end(), {1, window.dilations[0], window.dilations[1], 1});
      paddings.push_back(window.padding);
      std::ranges::copy(window.ExplicitPaddings(), std::back_inserter(explicit_paddings));
    }
    const Attributes attributes = {{"depthwise", depthwise},
                                   {"strides", strides},
                                   {"dilations", dilations},
                                   {"paddings", paddings},
                                   {"explicit_paddings", explicit_paddings},
                                   {"activations", activations}};
    ASSERT_TRUE(Same(ApplyEveryWay("_ConvChain", operands, attributes, 1 + 2 * stages), want))
        << "trial " << trial;
  }
}

TEST(FusedConvolutionOperandsTest, AreChecked) {
  std::mt19937 random;
  const auto run = [&](std::string_view op, const std::vector<Shape>& shapes,
                       const TestWindow& window = {}) {
    std::vector<Tensor> operands = {RandomTensor({1, 4, 4, 2}, random)};
    for (const Shape& shape : shapes) operands.push_back(RandomTensor(shape, random));
    return RunOp(op, operands, {window.AsAttributes()});
  };
  EXPECT_TRUE(FailsWith(run("_PackedConv2D", {{1, 1, 2, 3}, {2}}), kInvalid, "bias [2]"));
  EXPECT_TRUE(FailsWith(run("_PackedConv2D", {{1, 1, 2, 3}, {3}, {1, 4, 4, 2}}), kInvalid,
                        "residual [1,4,4,2]"));
  EXPECT_TRUE(FailsWith(run("_WinogradConv2D", {{1, 4, 4, 2, 64}, {65}}), kInvalid,
                        "not a transformed one"));
  EXPECT_TRUE(FailsWith(run("_WinogradConv2D", {{1, 4, 4, 2, 64}, {3}}, {.strides = {2, 1}}),
                        kInvalid, "strides and dilations of 1"));
  EXPECT_TRUE(FailsWith(run("_ConvChain", {{1, 1, 2, 3}, {3}}), kInvalid, "1 to 4 stages"));
}

}  // namespace
}  // namespace tenon
