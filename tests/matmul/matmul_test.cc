#include <algorithm>
#include <complex>
#include <numeric>
#include <random>
#include <vector>

#include "ops/engines/gemm.h"
#include "ops/simd/target.h"
#include "ops/visit_type.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using Axes = std::vector<int64_t>;
constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

Axes IndexAt(const Shape& shape, int64_t position) {
  Axes index(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; position /= shape[axis--]) {
    index[axis] = position % shape[axis];
  }
  return index;
}

// Broadcasts axes of size 1.
float ElementAt(const Tensor& tensor, const Axes& index) {
  int64_t position = 0;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    position = position * tensor.shape()[axis] + index[axis] % tensor.shape()[axis];
  }
  return tensor.data<float>()[position];
}

Tensor Transposed(const Tensor& tensor, const Axes& axes) {
  Shape shape;
  for (int64_t axis : axes) shape.Append(tensor.shape()[static_cast<int>(axis)]);
  Tensor result = Tensor::Allocate(DType::kFloat32, shape).value();
  for (int64_t i = 0; i < result.num_elements(); ++i) {
    const Axes index = IndexAt(shape, i);
    Axes source(axes.size());
    for (size_t axis = 0; axis < axes.size(); ++axis) source[axes[axis]] = index[axis];
    result.mutable_data<float>()[i] = ElementAt(tensor, source);
  }
  return result;
}

// Of two tensors of rank 4.
Tensor PlainProduct(const Tensor& a, const Tensor& b) {
  const Shape shape = {std::max(a.shape()[0], b.shape()[0]), std::max(a.shape()[1], b.shape()[1]),
                       a.shape()[2], b.shape()[3]};
  Tensor result = Tensor::Allocate(DType::kFloat32, shape).value();
  for (int64_t i = 0; i < result.num_elements(); ++i) {
    Axes in_a = IndexAt(shape, i);
    Axes in_b = in_a;
    double sum = 0;
    for (int64_t k = 0; k < a.shape()[3]; ++k) {
      in_a[3] = in_b[2] = k;
      sum += double{ElementAt(a, in_a)} * ElementAt(b, in_b);
    }
    result.mutable_data<float>()[i] = static_cast<float>(sum);
  }
  return result;
}

std::pair<Tensor, Tensor> RandomOperands(std::mt19937& random) {
  const auto below = [&](int limit) { return static_cast<int64_t>(random() % limit); };
  const int64_t outer = 1 + below(3);
  const int64_t inner = 1 + below(3);
  const auto or_one = [&](int64_t size) { return below(4) == 0 ? 1 : size; };
  const int64_t k = or_one(below(24));
  return {RandomTensor({or_one(outer), or_one(inner), or_one(1 + below(40)), k}, random),
          RandomTensor({or_one(outer), or_one(inner), k, or_one(1 + below(80))}, random)};
}

TEST(BatchMatMul, MatchesPlainLoopsOnEveryTarget) {
  const Axes swapped = {0, 1, 3, 2};
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto [a, b] = RandomOperands(random);
    const Tensor want = PlainProduct(a, b);
    const bool adj_x = seed % 2 == 1;
    const bool adj_y = seed / 2 % 2 == 1;
    for (const simd::Target target : simd::SupportedTargets()) {
      const simd::ScopedTarget scoped(target);
      const Tensor got = Apply(
          "BatchMatMulV2", {adj_x ? Transposed(a, swapped) : a, adj_y ? Transposed(b, swapped) : b},
          {.attributes = {{"adj_x", adj_x}, {"adj_y", adj_y}}, .threads = 1 + seed % 3});
      ASSERT_TRUE(Near(got, want, 1e-5)) << "seed " << seed;
    }
  }
}

TEST(BatchMatMul, MatchesPlainLoopsInDouble) {
  const Axes swapped = {0, 1, 3, 2};
  const auto cast = [](const Tensor& x, DType to) {
    return Apply("Cast", {x}, {.output_types = {to}});
  };
  for (int seed = 0; seed < 60; ++seed) {
    std::mt19937 random(seed);
    const auto [a, b] = RandomOperands(random);
    const bool adj_x = seed % 2 == 1;
    const Tensor got =
        Apply("BatchMatMulV2",
              {cast(adj_x ? Transposed(a, swapped) : a, DType::kFloat64), cast(b, DType::kFloat64)},
              {.attributes = {{"adj_x", adj_x}}});
    ASSERT_TRUE(Near(cast(got, DType::kFloat32), PlainProduct(a, b), 1e-6)) << "seed " << seed;
  }
}

TEST(TransposedMatMul, HasTheBitsOfTheOpsThatItStandsFor) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto [a, b] = RandomOperands(random);
    const auto shuffled = [&](int count) {
      Axes axes = {0, 1, 2, 3};
      std::shuffle(axes.begin(), axes.begin() + count, random);
      return axes;
    };
    const auto inverse = [](const Axes& axes) {
      Axes result(axes.size());
      for (int axis = 0; axis < 4; ++axis) result[axes[axis]] = axis;
      return result;
    };
    const Axes a_axes = shuffled(4);
    const Axes b_axes = shuffled(4);
    const Axes result_axes = shuffled(3);
    const Tensor got =
        Apply("_TransposedMatMul", {Transposed(a, inverse(a_axes)), Transposed(b, inverse(b_axes))},
              {.attributes = {{"a_axes", a_axes}, {"b_axes", b_axes}, {"result_axes", result_axes}},
               .threads = 1 + seed % 2});
    ASSERT_TRUE(Same(got, Transposed(Apply("BatchMatMulV2", {a, b}), result_axes))) << seed;
  }
}

TEST(TransposedMatMul, RefusesBadAxes) {
  const Tensor x = MakeTensor<float>({1, 1}, {1});
  const auto run = [&](const Axes& a_axes, const Axes& result_axes) {
    return RunOp("_TransposedMatMul", {x, x},
                 {{{"a_axes", a_axes}, {"b_axes", a_axes}, {"result_axes", result_axes}}});
  };
  EXPECT_TRUE(FailsWith(run({0, 2}, {0, 1}), kInvalid, "not a permutation"));
  EXPECT_TRUE(FailsWith(run({0, 1}, {1, 0}), kInvalid, "keep the last one last"));
  EXPECT_TRUE(FailsWith(run({0, 1, 2}, {0, 1, 2}), kInvalid, "rank 3"));
}

TEST(MatMul, NamesWhatIsWrongWithItsShapes) {
  std::mt19937 random(0);
  const auto run = [&](std::string_view op, const Shape& a, const Shape& b) {
    return RunOp(op, {RandomTensor(a, random), RandomTensor(b, random)});
  };
  EXPECT_TRUE(
      FailsWith(run("MatMul", {2, 3}, {4, 5}), kInvalid, "3 columns by matrices of 4 rows"));
  EXPECT_TRUE(FailsWith(run("MatMul", {1, 2, 3}, {3, 5}), kInvalid, "two matrices"));
  EXPECT_TRUE(FailsWith(run("BatchMatMul", {1, 2, 3}, {2, 3, 5}), kInvalid, "batch sizes"));
  EXPECT_TRUE(FailsWith(run("BatchMatMulV2", {3, 2, 3}, {2, 3, 5}), kInvalid, "3 and 2"));
  EXPECT_TRUE(FailsWith(run("BatchMatMulV2", {3}, {3, 5}), kInvalid, "rank 2 or more"));
}

TEST(MatMul, OnlyTheBatchedOpsConjugate) {
  using C = std::complex<float>;
  const Tensor x = MakeTensor<C>({1, 1}, {C(0, 2)});
  EXPECT_TRUE(
      Same(Apply("MatMul", {x, x}, {{{"transpose_b", true}}}), MakeTensor<C>({1, 1}, {-4})));
  EXPECT_TRUE(Same(Apply("BatchMatMul", {x, x}, {{{"adj_y", true}}}), MakeTensor<C>({1, 1}, {4})));
}

TEST(MatMul, IntegersWrapAroundInTheResultsType) {
  const Tensor a = MakeTensor<int8_t>({1, 2}, {100, -3});
  const Tensor b = MakeTensor<int8_t>({2, 2}, {100, 1, 2, 2});
  EXPECT_TRUE(Same(Apply("MatMul", {a, b}), MakeTensor<int8_t>({1, 2}, {10, 94})));
  EXPECT_TRUE(Same(Apply("BatchMatMulV3", {a, b}, {.output_types = {DType::kInt32}}),
                   MakeTensor<int32_t>({1, 2}, {9994, 94})));
}

TEST(MatMul, HalvesAreSummedInFloat32) {
  const Float16 one(1);
  const Tensor a = MakeTensor<Float16>({1, 3}, {Float16(2048), one, one});
  EXPECT_TRUE(Same(Apply("MatMul", {a, MakeTensor<Float16>({3, 1}, {one, one, one})}),
                   MakeTensor<Float16>({1, 1}, {Float16(2050)})));
}

TEST(PackedMatMul, EachGroupIsADenseLayer) {
  for (int seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const auto up_to = [&](int limit) { return 1 + static_cast<int64_t>(random() % limit); };
    const int64_t groups = up_to(3), m = up_to(30), k = up_to(80), n = up_to(140);
    const Tensor x = RandomTensor({1, m, groups, k}, random);
    const Tensor weights = RandomTensor({1, groups, k, n}, random);
    const Tensor bias = RandomTensor({groups * n}, random);
    const Tensor residual = RandomTensor({m, groups * n}, random);
    Tensor packed = Tensor::Allocate(DType::kFloat32, {groups, k, n}).value();
    for (int64_t offset = 0; offset < packed.num_elements(); offset += k * n) {
      PackPanels(weights.data<float>() + offset, k, n, n, 1, packed.mutable_data<float>() + offset);
    }
    const Axes swapped = {0, 2, 1, 3};
    Tensor want = Transposed(PlainProduct(Transposed(x, swapped), weights), swapped);
    for (int64_t i = 0; i < want.num_elements(); ++i) {
      float& sum = want.mutable_data<float>()[i];
      sum = std::max(0.0f, sum + bias.data<float>()[i % (groups * n)] + residual.data<float>()[i]);
    }
    const Tensor got =
        Apply("_PackedMatMul", {x.View({m, groups * k}), packed, bias, residual},
              {.attributes = {{"has_bias", true}, {"activation", std::string("Relu")}},
               .threads = 1 + seed % 3});
    ASSERT_TRUE(Near(got, want.View({m, groups * n}), 2e-5)) << "seed " << seed;
  }
}

TEST(PackedMatMul, ChecksEveryOperand) {
  std::mt19937 random(0);
  const auto run = [&](const std::vector<Shape>& shapes) {
    std::vector<Tensor> operands;
    operands.reserve(shapes.size());
    for (const Shape& shape : shapes) operands.push_back(RandomTensor(shape, random));
    return RunOp("_PackedMatMul", operands, {{{"has_bias", true}}});
  };
  EXPECT_TRUE(FailsWith(run({{2, 3}, {3, 4}}), kInvalid, "takes 3 operands"));
  EXPECT_TRUE(FailsWith(run({{2, 3}, {3}, {4}}), kInvalid, "the weights [3]"));
  EXPECT_TRUE(FailsWith(run({{2, 3}, {2, 3, 4}, {8}}), kInvalid, "of 6 rows"));
  EXPECT_TRUE(FailsWith(run({{2, 3}, {3, 4}, {5}}), kInvalid, "bias [5]"));
  EXPECT_TRUE(FailsWith(run({{2, 3}, {3, 4}, {4}, {1, 4}}), kInvalid, "residual [1,4]"));
}

}  // namespace
}  // namespace tenon
