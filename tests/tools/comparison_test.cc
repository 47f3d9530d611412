#include "tools/tensor_files/comparison.h"

#include <limits>
#include <sstream>

#include "tests/support/testing.h"

namespace tenon {
namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename T>
Tensor Row(std::initializer_list<T> values) {
  return Tensor::FromValues<T>({std::ssize(values)}, values).value();
}

absl::Status Compare(const Tensor& got, const Tensor& expected, double tolerance = 0.1) {
  std::ostringstream out;
  return CompareOutputs({{{"y", got}}}, {{{"y", expected}}}, tolerance, out);
}

testing::AssertionResult Differs(const absl::Status& status, std::string_view text) {
  return FailsWith(status, absl::StatusCode::kFailedPrecondition, text);
}

TEST(Comparison, ScalesTheToleranceByTheExpectedValue) {
  EXPECT_OK(Compare(Row({0.09F, 1090.0F}), Row({0.0, 1000.0})));
  EXPECT_TRUE(Differs(Compare(Row({0.2F, 1110.0F}), Row({0.0, 1000.0})),
                      "2 of 2 values differ; the worst difference is 0.2 at [0]"));
}

TEST(Comparison, MatchesNanAndInfinityOnlyWithThemselves) {
  EXPECT_OK(Compare(Row({kNan, kInfinity}), Row({kNan, kInfinity})));
  for (const auto& [a, b] : {std::pair(kNan, 1.0F), {kInfinity, 1.0F}, {kInfinity, -kInfinity}}) {
    EXPECT_TRUE(Differs(Compare(Row({a}), Row({b}), 1e30), "1 of 1"));
    EXPECT_TRUE(Differs(Compare(Row({b}), Row({a}), 1e30), "1 of 1"));
  }
}

TEST(Comparison, WantsOtherTypesExactly) {
  constexpr int64_t kLarge = int64_t{1} << 62;
  EXPECT_OK(Compare(Row({1, 2}), Row<int64_t>({1, 2})));
  EXPECT_TRUE(Differs(Compare(Row({kLarge}), Row({kLarge + 1}), 10), "difference is 1 at [0]"));
  EXPECT_TRUE(Differs(Compare(Row({true}), Row({false}), 10), "got true, expected false"));
  EXPECT_TRUE(Differs(Compare(Row<std::string_view>({"a", "b"}), Row<std::string_view>({"a", "c"})),
                      R"(at [1]: got "b", expected "c")"));
  EXPECT_TRUE(Differs(Compare(Row({true}), Row({1})), "got bool[1], but expected int32[1]"));
  EXPECT_TRUE(Differs(Compare(Row({1}), Tensor::Scalar(1)), "but expected int32[]"));
}

TEST(Comparison, SaysWhatItDidNotCheck) {
  const std::vector<NamedTensor> outputs = {{"a", Row({1})}, {"b", Row({2})}};
  std::ostringstream out;
  EXPECT_OK(CompareOutputs(outputs, {{{"arr_1", Row({2})}}}, 0, out));
  EXPECT_EQ(out.str(), "a: not checked\nb: equal\n");
  EXPECT_TRUE(FailsWith(CompareOutputs(outputs, {}, 0, out), absl::StatusCode::kInvalidArgument,
                        "nothing is expected"));
}

}  // namespace
}  // namespace tenon
