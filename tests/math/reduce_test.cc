#include <algorithm>
#include <cmath>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

Tensor CastTo(DType dtype, const Tensor& x) { return Apply("Cast", {x}, {{}, {dtype}}); }

using ReduceTest = OnEveryTarget;

// Float64 goes through the plain loops, which the tests further down check by hand.
TEST_P(ReduceTest, MatchesFloat64) {
  for (int trial = 0; trial < 300; ++trial) {
    const char* op = std::array{"Sum", "Mean", "Max", "Min", "Prod"}[trial % 5];
    Shape shape;
    std::vector<int32_t> axes;
    const int64_t rank = Between(0, 4);
    const int64_t long_axis = Between(0, 3);
    for (int axis = 0; axis < rank; ++axis) {
      shape.Append(Between(trial % 7 == 0 ? 0 : 1, axis == long_axis ? 300 : 5));
      if (Between(0, 1) == 0) axes.push_back(axis);
    }
    Tensor x = RandomTensor(shape, random_);
    for (float& value : x.mutable_values<float>())
      value = Between(0, 999) == 0 ? kNan : 1 + value / 64;
    const Tensor list = Tensor::FromValues<int32_t>({std::ssize(axes)}, axes).value();
    const OpTestOptions options = {{{"keep_dims", trial % 2 == 0}}};
    ASSERT_TRUE(Near(CastTo(DType::kFloat64, Apply(op, {x, list}, options)),
                     Apply(op, {CastTo(DType::kFloat64, x), list}, options), 2e-5))
        << op << " of " << x << " along " << ::testing::PrintToString(axes);
  }
}

TEST_P(ReduceTest, LongSumsStayAccurate) {
  const Tensor tenths = Floats(std::vector<float>(2'000'000, 0.1f));
  EXPECT_TRUE(Near(Apply("Sum", {tenths, Tensor::Scalar(0)}), Tensor::Scalar(2e5f), 1e-6));
  EXPECT_TRUE(Near(Apply("Sum", {tenths.View({1'000'000, 2}), Tensor::Scalar(0)}),
                   Vector<float>({1e5, 1e5}), 1e-6));
}

TEST_P(ReduceTest, ARowsBitsDependOnNeitherBatchNorThreads) {
  const Tensor x = RandomTensor({9, 70, 300}, random_);
  for (const Tensor& axes : {Vector({1}), Vector({2}), Vector({1, 2})}) {
    const Tensor batch = Apply("Mean", {x, axes}, {.threads = 2});
    EXPECT_TRUE(Same(Apply("Mean", {RowOf(x, 5), axes}), RowOf(batch, 5)));
  }
  EXPECT_TRUE(
      Same(Apply("Softmax", {RowOf(x, 5)}), RowOf(Apply("Softmax", {x}, {.threads = 2}), 5)));
}

TEST_P(ReduceTest, SoftmaxMatchesFloat64) {
  for (const int64_t length : {1, 3, 8, 16, 17, 100, 5000}) {
    Tensor x = Apply("Mul", {RandomTensor({6, length}, random_), Tensor::Scalar(20.0f)});
    x.mutable_data<float>()[0] = -kInf;
    x.mutable_data<float>()[2 * length - 1] = kNan;
    for (const char* op : {"Softmax", "LogSoftmax"}) {
      EXPECT_TRUE(Near(CastTo(DType::kFloat64, Apply(op, {x})),
                       Apply(op, {CastTo(DType::kFloat64, x)}), 1e-6))
          << op << " of " << x;
    }
  }
}

TEST_P(ReduceTest, ArgMaxMatchesFloat64) {
  for (int64_t length = 1; length < 150; length += 7) {
    Tensor x = Apply("Round", {RandomTensor({20, length}, random_)});
    for (float& value : x.mutable_values<float>()) value = Between(0, 9) == 0 ? kNan : value;
    for (const char* op : {"ArgMax", "ArgMin"}) {
      const OpTestOptions options = {{}, {DType::kInt64}};
      ASSERT_TRUE(Same(Apply(op, {x, Tensor::Scalar(-1)}, options),
                       Apply(op, {CastTo(DType::kFloat64, x), Tensor::Scalar(-1)}, options)));
    }
  }
}

TENON_TEST_ON_EVERY_TARGET(ReduceTest);

TEST(PlainReduceTest, ReducesAnyAxes) {
  const Tensor x = MakeTensor({2, 2, 2}, {1, 2, 3, 4, 5, 6, 7, -8});
  EXPECT_TRUE(Same(Apply("Sum", {x, Vector({0, -1})}), Vector({14, 6})));
  EXPECT_TRUE(Same(Apply("Prod", {x, Vector({1})}), MakeTensor({2, 2}, {3, 8, 35, -48})));
  EXPECT_TRUE(Same(Apply("Min", {x, Vector({0, 1})}), Vector({1, -8})));
  EXPECT_TRUE(Same(Apply("Max", {x, Vector<int32_t>({})}), x));
  EXPECT_TRUE(Same(Apply("ArgMax", {x, Tensor::Scalar(0)}), MakeTensor({2, 2}, {1, 1, 1, 0})));
  const Tensor flags = MakeTensor({3, 2}, {true, true, true, false, false, false});
  EXPECT_TRUE(Same(Apply("All", {flags, Vector({1})}), Vector({true, false, false})));
  EXPECT_TRUE(Same(Apply("Any", {flags, Vector({1})}), Vector({true, true, false})));
}

TEST(PlainReduceTest, AMeanOfIntegersDoesNotOverflow) {
  EXPECT_TRUE(Same(Apply("Mean", {Vector<int8_t>({-100, -100, -101}), Vector({0})}),
                   Tensor::Scalar<int8_t>(-100)));
}

TEST(PlainReduceTest, NoTermsGiveTheIdentity) {
  EXPECT_TRUE(Same(Apply("Max", {Floats({}), Vector({0})}), Tensor::Scalar(-kInf)));
  EXPECT_TRUE(Same(Apply("Mean", {Floats({}), Vector({0})}), Tensor::Scalar(kNan)));
  EXPECT_TRUE(Same(Apply("Mean", {Vector<int32_t>({}), Vector({0})}), Tensor::Scalar(0)));
}

TEST(PlainReduceTest, RefusesBadAxes) {
  EXPECT_TRUE(Refuses("Sum", {Vector({1}), Vector({0, -1})}, "axis 0 is listed twice"));
  EXPECT_TRUE(Refuses("Sum", {Vector({1}), Vector({1})}, "axis 1 is outside [-1, 1)"));
  EXPECT_TRUE(Refuses("ArgMax", {Vector<int32_t>({}), Tensor::Scalar(0)}, "is empty"));
}

}  // namespace
}  // namespace tenon
