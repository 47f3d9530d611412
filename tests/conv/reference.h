// Random windows, and what convolutions and pools give by their definitions.
#ifndef TENON_TESTS_CONV_REFERENCE_H_
#define TENON_TESTS_CONV_REFERENCE_H_

#include <array>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {

using List = std::vector<int64_t>;

// A window over NHWC images. Each pair is for the height and the width.
struct TestWindow {
  using Pair = std::array<int64_t, 2>;

  // Conv2D's and the pools' attributes, followed by `more`.
  Attributes AsAttributes(const Attributes& more = {}) const;
  List ExplicitPaddings() const { return {0, 0, before[0], after[0], before[1], after[1], 0, 0}; }

  Pair taps = {1, 1};
  Pair strides = {1, 1};
  Pair dilations = {1, 1};
  std::string padding = "VALID";
  Pair before = {0, 0};  // If EXPLICIT.
  Pair after = {0, 0};
};
std::ostream& operator<<(std::ostream& out, const TestWindow& window);

// Runs each test on every SIMD target, with the same random numbers.
class OnEveryTarget : public ::testing::TestWithParam<simd::Target> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, std::ssize(choices) - 1)];
  }

  TestWindow RandomWindow(int64_t max_dilation);
  // Gives `window` a random kind and amount of padding, less than its size.
  TestWindow WithRandomPadding(TestWindow window);
  // Large enough for the window, and at most `slack` larger.
  Tensor RandomImages(const TestWindow& window, int64_t channels, int64_t slack = 9);
  // Scaled so that the results have about the size of the inputs.
  Tensor RandomFilter(const TestWindow& window, int64_t depth, int64_t filters);

  std::mt19937 random_{20270104};

 private:
  simd::ScopedTarget target_{GetParam()};
};

#define INSTANTIATE_ON_EVERY_TARGET(suite)                                         \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(simd::SupportedTargets()), \
                           [](const auto& test) { return std::string(NameOf(test.param)); })

// The filter is Conv2D's, so a depthwise one is [height, width, 1, filters].
Tensor ReferenceConvolution(const Tensor& input, const Tensor& filter, const TestWindow& window);

// `reduce` gets the elements under a window, without padding.
Tensor ReferencePool(const Tensor& input, const TestWindow& window,
                     const std::function<float(const std::vector<float>&)>& reduce);

// activation(residual + sums + bias), where `residual` may be null.
Tensor ReferenceEpilogue(const Tensor& sums, const Tensor& bias, const Tensor* residual,
                         const std::string& activation);

// One image of a batch, as a batch.
Tensor ImageOf(const Tensor& images, int64_t index);

}  // namespace tenon

#endif  // TENON_TESTS_CONV_REFERENCE_H_
