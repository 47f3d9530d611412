#include <complex>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using Text = std::string_view;

std::vector<std::string> TextsFrom(Text op, const std::vector<Tensor>& operands,
                                   const Attributes& attributes = {}) {
  const Tensor result = Apply(op, operands, {attributes, {DType::kString}});
  return {result.values<Text>().begin(), result.values<Text>().end()};
}

TEST(AsString, FormatsAsPrintfDoes) {
  EXPECT_THAT(TextsFrom("AsString", {Vector({1.5F})}), ElementsAre("1.500000"));
  EXPECT_THAT(TextsFrom("AsString", {Vector({true})}), ElementsAre("true"));
  EXPECT_THAT(TextsFrom("AsString", {Vector<int8_t>({-7})},
                        {{"width", int64_t{4}}, {"fill", std::string("0")}}),
              ElementsAre("-007"));
  EXPECT_THAT(TextsFrom("AsString", {Vector({std::complex<float>(120, -1)})},
                        {{"scientific", true}, {"precision", int64_t{1}}}),
              ElementsAre("(1.2e+02,-1.0e+00)"));
  EXPECT_TRUE(
      FailsWith(RunOp("AsString", {Vector({1})}, {{{"fill", std::string("n")}}, {DType::kString}}),
                absl::StatusCode::kInvalidArgument, "fill \"n\""));
}

TEST(StringLength, CountsBytesOrCharacters) {
  const Tensor text = Vector<Text>({"", "añb"});
  EXPECT_TRUE(Same(Apply("StringLength", {text}, {{}, {DType::kInt32}}), Vector({0, 4})));
  EXPECT_TRUE(
      Same(Apply("StringLength", {text}, {{{"unit", std::string("UTF8_CHAR")}}, {DType::kInt32}}),
           Vector({0, 3})));
}

TEST(StringJoin, RepeatsScalars) {
  EXPECT_THAT(TextsFrom("StringJoin", {MakeTensor<Text>({}, {"k"}), Vector<Text>({"a", ""})},
                        {{"separator", std::string("=")}}),
              ElementsAre("k=a", "k="));
}

TEST(ReduceJoin, JoinsTheFirstListedAxisFirst) {
  const Tensor letters = MakeTensor<Text>({2, 2}, {"a", "b", "c", "d"});
  EXPECT_THAT(TextsFrom("ReduceJoin", {letters, Vector({0})}), ElementsAre("ac", "bd"));
  EXPECT_THAT(TextsFrom("ReduceJoin", {letters, Vector({0, 1})}), ElementsAre("acbd"));
  EXPECT_THAT(TextsFrom("ReduceJoin", {letters, Vector({-1, 0})}), ElementsAre("abcd"));
}

}  // namespace
}  // namespace tenon
