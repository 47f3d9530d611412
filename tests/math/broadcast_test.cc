#include "ops/engines/broadcast.h"

#include <cmath>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

// The element of `tensor` that the `index`th element of a result of `shape` is made from.
float ElementFor(const Tensor& tensor, const Shape& shape, int64_t index) {
  int64_t offset = 0;
  int64_t stride = 1;
  for (int place = 1; place <= tensor.rank(); ++place) {
    const int64_t size = tensor.shape()[tensor.rank() - place];
    offset += index % size * stride;
    stride *= size;
    index /= shape[shape.rank() - place];
  }
  return tensor.data<float>()[offset];
}

class BroadcastTest : public OnEveryTarget {
 protected:
  // Some of its elements are not finite.
  Tensor OperandFor(const Shape& result) {
    Shape shape =
        result.Slice(static_cast<int>(Between(0, 2) == 0 ? Between(0, result.rank()) : 0));
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (Between(0, 2) == 0) shape[axis] = 1;
    }
    Tensor tensor = RandomTensor(shape, random_);
    for (float& value : tensor.mutable_values<float>()) {
      if (Between(0, 30) == 0) value = std::array{kNan, kInf, -kInf, 0.0f}[Between(0, 3)];
    }
    return tensor;
  }
};

TEST_P(BroadcastTest, MatchesAPlainLoop) {
  constexpr std::pair<const char*, float (*)(float, float)> kOps[] = {
      {"AddV2", [](float a, float b) { return a + b; }},
      {"Sub", [](float a, float b) { return a - b; }},
      {"Mul", [](float a, float b) { return a * b; }},
      {"RealDiv", [](float a, float b) { return a / b; }},
      {"DivNoNan", [](float a, float b) { return b == 0 ? 0 : a / b; }},
      {"FloorDiv", [](float a, float b) { return std::floor(a / b); }},
      {"SquaredDifference", [](float a, float b) { return (a - b) * (a - b); }},
      {"Maximum", [](float a, float b) { return std::isunordered(a, b) ? kNan : std::max(a, b); }},
      {"Minimum", [](float a, float b) { return std::isunordered(a, b) ? kNan : std::min(a, b); }},
  };
  for (int trial = 0; trial < 360; ++trial) {
    Shape widest;
    for (int64_t rank = Between(0, 4); rank > 0; --rank)
      widest.Append(Between(0, rank == 1 ? 70 : 14));
    const Tensor a = OperandFor(widest);
    const Tensor b = OperandFor(widest);
    const auto [op, reference] = kOps[trial % std::size(kOps)];
    const Tensor got = Apply(op, {a, b}, {.threads = 1 + trial % 2});
    Tensor want = Tensor::Allocate(DType::kFloat32, got.shape()).value();
    for (int64_t i = 0; i < want.num_elements(); ++i) {
      want.mutable_data<float>()[i] =
          reference(ElementFor(a, got.shape(), i), ElementFor(b, got.shape(), i));
    }
    ASSERT_TRUE(Same(got, want)) << op << " of " << a << " and " << b;
  }
}

TEST_P(BroadcastTest, SharesRowsThatStraddleChunksAmongThreads) {
  const Tensor a = RandomTensor({7, 1, 3001}, random_);
  const Tensor b = RandomTensor({11, 1}, random_);
  const Tensor got = Apply("Sub", {a, b}, {.threads = 2});
  ASSERT_EQ(got.shape(), Shape({7, 11, 3001}));
  for (int64_t i = 0; i < got.num_elements(); ++i) {
    ASSERT_EQ(got.data<float>()[i], ElementFor(a, got.shape(), i) - ElementFor(b, got.shape(), i));
  }
}

TEST_P(BroadcastTest, AddNIsRepeatedAddition) {
  const Tensor a = RandomTensor({3, 1500}, random_);
  const Tensor b = RandomTensor({3, 1500}, random_);
  EXPECT_TRUE(Same(Apply("AddN", {a, b, a}), Apply("AddV2", {Apply("AddV2", {a, b}), a})));
  EXPECT_TRUE(Same(Apply("AddN", {a}), a));
  EXPECT_TRUE(Refuses("AddN", {a, RowOf(b, 0)}, "operand 1 has the shape [1,1500]"));
}

TEST_P(BroadcastTest, ClipsAsTensorFlowDoes) {
  const Tensor x = Vector<float>({kNan, 1, 5});
  const auto clip = [&](float low, float high) {
    return Apply("ClipByValue", {x, Tensor::Scalar(low), Tensor::Scalar(high)});
  };
  EXPECT_TRUE(Same(clip(2, 4), Vector<float>({kNan, 2, 4})));
  EXPECT_TRUE(Same(clip(3, 2), Vector<float>({kNan, 3, 3})));
  EXPECT_TRUE(Same(clip(kNan, 2), Vector<float>({kNan, 1, 2})));
  EXPECT_TRUE(Refuses("ClipByValue", {x, Vector<float>({0}), x}, "must be a scalar"));
}

TEST_P(BroadcastTest, LeakyReluTakesAnySlope) {
  EXPECT_TRUE(Same(Apply("LeakyRelu", {Vector<float>({kNan, -1, 1})}, {{{"alpha", 2.0f}}}),
                   Vector<float>({kNan, -2, 1})));
}

TENON_TEST_ON_EVERY_TARGET(BroadcastTest);

TEST(BroadcastShapesTest, KeepsOnlyTheNamesThatMustHold) {
  constexpr int64_t kA = kFirstSymbol;
  constexpr int64_t kB = kFirstSymbol - 1;
  EXPECT_EQ(BroadcastShapes({kA, kA, kA, kA}, {kA, 1, 5, kB}), Shape({kA, kA, 5, kUnknownSize}));
  EXPECT_EQ(BroadcastShapes({2, 1}, {0}), Shape({2, 0}));
  EXPECT_EQ(BroadcastShapes({2, 3}, {2}), std::nullopt);
}

}  // namespace
}  // namespace tenon
