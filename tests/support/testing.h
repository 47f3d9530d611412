// Making tensors, running single ops, and matching what comes back.
#ifndef TENON_TESTS_SUPPORT_TESTING_H_
#define TENON_TESTS_SUPPORT_TESTING_H_

#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tenon/attribute.h"
#include "tenon/tensor.h"

#define ASSERT_OK(...) ASSERT_EQ(::tenon::StatusOf(__VA_ARGS__), absl::OkStatus())
#define EXPECT_OK(...) EXPECT_EQ(::tenon::StatusOf(__VA_ARGS__), absl::OkStatus())

namespace tenon {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Whether a Status or a StatusOr has that code, and `text` in its message.
::testing::AssertionResult FailsWith(const absl::Status& status, absl::StatusCode code,
                                     std::string_view text);
template <typename T>
::testing::AssertionResult FailsWith(const absl::StatusOr<T>& result, absl::StatusCode code,
                                     std::string_view text) {
  return FailsWith(result.status(), code, text);
}

template <typename T>
Tensor MakeTensor(Shape shape, std::initializer_list<T> values) {
  return Tensor::FromValues(std::move(shape), values).value();
}
template <typename T>
Tensor Vector(std::initializer_list<T> values) {
  return MakeTensor({static_cast<int64_t>(values.size())}, values);
}
template <typename T>
std::vector<T> ValuesOf(const Tensor& tensor) {
  return {tensor.values<T>().begin(), tensor.values<T>().end()};
}

// Float32 values from the standard normal distribution.
Tensor RandomTensor(Shape shape, std::mt19937& random);

// The same type and shape, and |got - want| <= tolerance * (1 + |want|). NaNs match each other.
::testing::AssertionResult Near(const Tensor& got, const Tensor& want, double tolerance);
inline ::testing::AssertionResult Same(const Tensor& got, const Tensor& want) {
  return Near(got, want, 0);
}

struct OpTestOptions {
  Attributes attributes;
  std::vector<DType> output_types;  // Empty means one result, of the first operand's type.
  int threads = 1;
};

// Runs a built-in op. It also checks that the op's shape rule, given unknown sizes as the compiler
// would give them, agrees with the results.
absl::StatusOr<std::vector<Tensor>> RunOp(std::string_view name, const std::vector<Tensor>& inputs,
                                          const OpTestOptions& options = {});

// The first result of an op that has to succeed.
Tensor Apply(std::string_view name, const std::vector<Tensor>& inputs,
             const OpTestOptions& options = {});

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_TESTING_H_
