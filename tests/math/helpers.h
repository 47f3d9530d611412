// What the tests of the math ops share.
#ifndef TENON_TESTS_MATH_HELPERS_H_
#define TENON_TESTS_MATH_HELPERS_H_

#include <cstring>
#include <limits>
#include <span>
#include <string>

#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {

inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
inline constexpr float kInf = std::numeric_limits<float>::infinity();

// Runs each of its tests on every SIMD target that the machine has.
class OnEveryTarget : public ::testing::TestWithParam<simd::Target> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(random_);
  }

  std::mt19937 random_{7};  // NOLINT(bugprone-random-generator-seed): tests must repeat.

 private:
  simd::ScopedTarget target_{GetParam()};
};

#define TENON_TEST_ON_EVERY_TARGET(Suite)                                              \
  INSTANTIATE_TEST_SUITE_P(Simd, Suite, ::testing::ValuesIn(simd::SupportedTargets()), \
                           [](const auto& test) { return std::string(NameOf(test.param)); })

inline Tensor Floats(std::span<const float> values) {
  return Tensor::FromValues({std::ssize(values)}, values).value();
}

inline ::testing::AssertionResult Refuses(std::string_view op, const std::vector<Tensor>& inputs,
                                          std::string_view text,
                                          const OpTestOptions& options = {}) {
  return FailsWith(RunOp(op, inputs, options), absl::StatusCode::kInvalidArgument, text);
}

// One index of the first axis, which stays.
inline Tensor RowOf(const Tensor& tensor, int64_t row) {
  Shape shape = tensor.shape();
  shape[0] = 1;
  return tensor.View(shape, row * shape.num_elements());
}

}  // namespace tenon

#endif  // TENON_TESTS_MATH_HELPERS_H_
