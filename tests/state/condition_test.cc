#include "tests/support/testing.h"

namespace tenon {
namespace {

TEST(Assert, ShowsItsDataWhenItFails) {
  const Tensor text = MakeTensor<std::string_view>({}, {"x < y"});
  EXPECT_OK(RunOp("Assert", {Tensor::Scalar(true), text}));
  EXPECT_TRUE(
      FailsWith(RunOp("Assert", {Tensor::Scalar(false), text, Vector<int8_t>({1, 2, 3, 4})}),
                absl::StatusCode::kInvalidArgument, "failed: [x < y] [1 2 3...]"));
}

TEST(ToBool, FollowsPython) {
  const auto truth = [](const Tensor& value) {
    return *Apply("ToBool", {value}, {.output_types = {DType::kBool}}).data<bool>();
  };
  EXPECT_FALSE(truth(Tensor::Scalar(-0.F)));
  EXPECT_TRUE(truth(Tensor::Scalar(2)));
  EXPECT_TRUE(truth(Vector({false})));
  EXPECT_FALSE(truth(Vector<float>({})));
}

}  // namespace
}  // namespace tenon
