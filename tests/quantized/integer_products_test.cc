// The integer products against plain loops, on every SIMD target.
#include "ops/engines/integer_gemm.h"
#include "ops/simd/target.h"
#include "tests/support/testing.h"

namespace tenon {
namespace {

using List = std::vector<int64_t>;

uint32_t ElementOf(const Tensor& bytes, int64_t index) {
  return bytes.dtype() == DType::kInt8 ? bytes.data<int8_t>()[index] : bytes.data<uint8_t>()[index];
}

uint32_t ZeroOf(const Tensor& zeros, int64_t index) {
  return zeros.data<int32_t>()[zeros.rank() == 0 ? 0 : index];
}

Tensor Packed(const Tensor& weights, int64_t groups) {
  Tensor packed = *weights.Clone();
  PackIntegerPanels(weights.dtype(), weights.data(), weights.shape().Product(0, weights.rank() - 1),
                    weights.shape().back(), groups, packed.mutable_data());
  return packed;
}

class IntegerProductTest : public testing::TestWithParam<simd::Target> {
 protected:
  int64_t Between(int64_t low, int64_t high) {
    return std::uniform_int_distribution(low, high)(random_);
  }
  bool Toss() { return Between(0, 1) == 1; }

  Tensor Bytes(const Shape& shape) {
    Tensor tensor = *Tensor::Allocate(Toss() ? DType::kInt8 : DType::kUint8, shape);
    for (uint8_t& byte : tensor.mutable_values<uint8_t>()) byte = static_cast<uint8_t>(random_());
    return tensor;
  }

  // A few lie far outside any 8-bit type.
  Tensor Zeros(bool varies, int64_t count) {
    Tensor zeros = *Tensor::Allocate(DType::kInt32, varies ? Shape{count} : Shape{});
    for (int32_t& zero : zeros.mutable_values<int32_t>()) {
      zero = static_cast<int32_t>(Between(0, 7) == 0 ? random_() : Between(-128, 255));
    }
    return zeros;
  }

  Tensor Run(std::string_view op, const std::vector<Tensor>& inputs, Attributes attributes) {
    return Apply(op, inputs,
                 {std::move(attributes), {DType::kInt32}, static_cast<int>(Between(1, 3))});
  }

 private:
  simd::ScopedTarget target_{GetParam()};
  std::mt19937 random_{9};
};

struct Product {
  Tensor Reference(const Tensor& a, const Tensor& b, const Tensor& a_zero,
                   const Tensor& b_zero) const {
    Tensor c =
        *Tensor::Allocate(DType::kInt32, a.rank() == 2 ? Shape{m, n} : Shape{a.shape()[0], m, n});
    for (int64_t at = 0; at < c.num_elements(); ++at) {
      const int64_t matrix = at / n / m;
      const int64_t i = at / n % m;
      const int64_t j = at % n;
      uint32_t sum = 0;
      for (int64_t t = 0; t < k; ++t) {
        const int64_t in_a = matrix * m * k + (adj_x ? t * m + i : i * k + t);
        const int64_t in_b = (b.rank() == 2 ? 0 : matrix * k * n) + (adj_y ? j * k + t : t * n + j);
        sum += (ElementOf(a, in_a) - ZeroOf(a_zero, i)) * (ElementOf(b, in_b) - ZeroOf(b_zero, j));
      }
      c.mutable_data<uint32_t>()[at] = sum;
    }
    return c;
  }

  int64_t m, k, n;
  bool adj_x, adj_y;
};

TEST_P(IntegerProductTest, MatMulsMatchPlainLoops) {
  for (int trial = 0; trial < 120; ++trial) {
    SCOPED_TRACE(trial);
    const Product p = {Between(1, trial % 20 == 0 ? 220 : 14),
                       Between(0, trial % 15 == 1 ? 600 : 40), Between(1, 140), Toss(), Toss()};
    Shape a_shape = p.adj_x ? Shape{p.k, p.m} : Shape{p.m, p.k};
    Shape b_shape = p.adj_y ? Shape{p.n, p.k} : Shape{p.k, p.n};
    if (Toss()) a_shape.Insert(0, Between(1, 3));
    if (a_shape.rank() == 3 && Toss()) b_shape.Insert(0, a_shape[0]);
    const Tensor a = Bytes(a_shape);
    const Tensor b = Bytes(b_shape);
    Attributes attributes = {{"adj_x", p.adj_x}, {"adj_y", p.adj_y}};
    const Tensor none = Tensor::Scalar(0);
    EXPECT_TRUE(Same(Run("BatchMatMulV3", {a, b}, attributes), p.Reference(a, b, none, none)));

    const Tensor a_zero = Zeros(a.rank() == 2 && Toss(), p.m);
    const Tensor b_zero = Zeros(Toss(), p.n);
    const Tensor want = p.Reference(a, b, a_zero, b_zero);
    EXPECT_TRUE(Same(Run("_IntegerMatMul", {a, b, a_zero, b_zero}, attributes), want));
    if (p.adj_y || b.rank() > 2) continue;
    attributes.push_back({"packed", true});
    EXPECT_TRUE(Same(Run("_IntegerMatMul", {a, Packed(b, 1), a_zero, b_zero}, attributes), want));
  }
}

// Where the CPU can, these are multiplied as bytes.
TEST_P(IntegerProductTest, SymmetricWeightsMatchPlainLoops) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Product p = {Between(8, trial % 10 == 0 ? 220 : 30), 4 * Between(0, 20), Between(1, 140),
                       false, false};
    const Tensor a = Bytes({p.m, p.k});
    const Tensor b = Bytes({p.k, p.n});
    Tensor a_zero = Zeros(Toss(), p.m);
    for (int32_t& zero : a_zero.mutable_values<int32_t>())
      zero = (zero & 0xFF) - FlipToUnsigned(a.dtype());
    const Tensor b_zero = Tensor::Scalar(b.dtype() == DType::kInt8 ? 0 : 128);
    const Tensor want = p.Reference(a, b, a_zero, b_zero);
    EXPECT_TRUE(Same(Run("_IntegerMatMul", {a, b, a_zero, b_zero}, {}), want));
    EXPECT_TRUE(
        Same(Run("_IntegerMatMul", {a, Packed(b, 1), a_zero, b_zero}, {{"packed", true}}), want));
  }
}

TEST_P(IntegerProductTest, ExtremeValuesDoNotSaturate) {
  constexpr int64_t kDepth = 1000;
  const Tensor a = *Tensor::FromValues<uint8_t>({1, kDepth}, std::vector<uint8_t>(kDepth, 255));
  const Tensor b = *Tensor::FromValues<int8_t>({kDepth, 1}, std::vector<int8_t>(kDepth, -128));
  EXPECT_TRUE(Same(Run("BatchMatMulV3", {a, b}, {}), MakeTensor<int32_t>({1, 1}, {-32'640'000})));
}

struct Axis {
  int64_t Outputs() const {
    return ((size - 1) * spread + before + after - (taps - 1) * dilation) / stride + 1;
  }
  // Negative if the tap is on no pixel.
  int64_t Source(int64_t at, int64_t tap) const {
    const int64_t position = at * stride + tap * dilation - before;
    return position % spread == 0 && position / spread < size ? position / spread : -1;
  }

  int64_t size, taps, stride, dilation, spread, before, after;
};

Tensor Convolve(const Tensor& x, const Tensor& filter, const Tensor& x_zero,
                const Tensor& filter_zero, const Axis& y_axis, const Axis& x_axis) {
  const int64_t channels = x.shape().back();
  const int64_t depth = filter.shape()[2];
  const int64_t filters = filter.shape().back();
  Tensor out =
      *Tensor::Allocate(DType::kInt32, {x.shape()[0], y_axis.Outputs(), x_axis.Outputs(), filters});
  for (int64_t at = 0; at < out.num_elements(); ++at) {
    const int64_t f = at % filters;
    const int64_t line = at / filters / x_axis.Outputs();
    const int64_t image = line / y_axis.Outputs();
    const int64_t first_channel = f / (filters / (channels / depth)) * depth;
    uint32_t sum = 0;
    for (int64_t term = 0; term < y_axis.taps * x_axis.taps * depth; ++term) {
      const int64_t row = y_axis.Source(line % y_axis.Outputs(), term / depth / x_axis.taps);
      const int64_t column =
          x_axis.Source(at / filters % x_axis.Outputs(), term / depth % x_axis.taps);
      if (row < 0 || column < 0) continue;
      const int64_t pixel = (image * y_axis.size + row) * x_axis.size + column;
      sum +=
          (ElementOf(x, pixel * channels + first_channel + term % depth) - ZeroOf(x_zero, image)) *
          (ElementOf(filter, term * filters + f) - ZeroOf(filter_zero, f));
    }
    out.mutable_data<uint32_t>()[at] = sum;
  }
  return out;
}

TEST_P(IntegerProductTest, ConvolutionsMatchPlainLoops) {
  const auto random_axis = [&] {
    return Axis{
        Between(5, 8), Between(1, 3), Between(1, 2), Between(1, 2), Toss() ? 1 : Between(1, 3),
        Between(0, 3), Between(0, 3)};
  };
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const Axis h = random_axis();
    const Axis w = random_axis();
    const int64_t depth = Toss() ? 1 : Between(2, 5);
    const int64_t groups = Toss() ? 1 : Between(2, depth == 1 ? 95 : 3);
    const int64_t filters = groups * Between(1, groups > 3 ? 2 : 20);
    const Tensor x = Bytes({Between(1, 2), h.size, w.size, groups * depth});
    const Tensor filter = Bytes({h.taps, w.taps, depth, filters});
    const Tensor x_zero = Zeros(Toss(), x.shape()[0]);
    const Tensor filter_zero = Zeros(Toss(), filters);
    Attributes attributes = {
        {"strides", List{1, h.stride, w.stride, 1}},
        {"dilations", List{1, h.dilation, w.dilation, 1}},
        {"input_dilations", List{1, h.spread, w.spread, 1}},
        {"padding", "EXPLICIT"},
        {"explicit_paddings", List{0, 0, h.before, h.after, w.before, w.after, 0, 0}}};
    const Tensor want = Convolve(x, filter, x_zero, filter_zero, h, w);
    EXPECT_TRUE(Same(Run("_IntegerConv", {x, filter, x_zero, filter_zero}, attributes), want));
    attributes.push_back({"packed", true});
    EXPECT_TRUE(Same(
        Run("_IntegerConv", {x, Packed(filter, groups), x_zero, filter_zero}, attributes), want));
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, IntegerProductTest, testing::ValuesIn(simd::SupportedTargets()),
                         [](const auto& info) { return std::string(NameOf(info.param)); });

TEST(IntegerConvTest, SlidesAlongOneOrThreeAxes) {
  for (const int rank : {3, 5}) {
    const auto along_first = [&](int64_t size, int axis) {
      Shape shape(Ints(rank, 1));
      shape[axis] = size;
      return shape;
    };
    const Tensor x = MakeTensor<int8_t>(along_first(3, 1), {2, 3, 5});
    const Tensor filter = MakeTensor<int8_t>(along_first(2, 0), {1, 10});
    EXPECT_TRUE(Same(Apply("_IntegerConv", {x, filter, Tensor::Scalar(1), Tensor::Scalar(0)},
                           {{{"strides", List(rank, 1)}, {"padding", "SAME"}}, {DType::kInt32}}),
                     MakeTensor<int32_t>(along_first(3, 1), {21, 42, 4})));
  }
}

TEST(IntegerMatMulTest, RefusesZeroPointsThatDoNotFit) {
  const Tensor matrix = MakeTensor<int8_t>({2, 2}, {1, 2, 3, 4});
  EXPECT_TRUE(
      FailsWith(RunOp("_IntegerMatMul", {matrix, matrix, Tensor::Scalar(0), Vector({1, 2, 3})},
                      {.output_types = {DType::kInt32}}),
                absl::StatusCode::kInvalidArgument, "[3] are neither a scalar nor [2]"));
}

}  // namespace
}  // namespace tenon
