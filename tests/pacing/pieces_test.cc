// Work that is long enough to be cut into pieces gives what it gives whole.
#include <algorithm>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using enum DType;
using List = std::vector<int64_t>;

TEST(Pieces, OfAScanCarryItsTotal) {
  constexpr int32_t kLength = 2'500'000;
  const Tensor ones = Apply("Fill", {Vector({kLength}), Tensor::Scalar(1)});
  for (const int32_t width : {1, 2}) {
    const int32_t rows = kLength / width;
    const Tensor sums = Apply("Cumsum", {ones.View({rows, width}), Tensor::Scalar(0)},
                              {{{"reverse", true}, {"exclusive", true}}});
    std::vector<int32_t> want(kLength);
    for (int32_t i = 0; i < kLength; ++i) want[i] = rows - 1 - i / width;
    EXPECT_TRUE(ValuesOf<int32_t>(sums) == want) << width;
  }
}

TEST(Pieces, OfADepthwiseRowKeepTheirPlaces) {
  std::mt19937 random(1);
  const std::vector<Tensor> operands = {RandomTensor({1, 2, 6000, 16}, random),
                                        RandomTensor({1, 600, 16, 1}, random)};
  const Attributes window = {{"strides", List{1, 2, 2, 1}}, {"padding", std::string("SAME")}};
  const auto as = [](DType dtype, const Tensor& x) { return Apply("Cast", {x}, {{}, {dtype}}); };
  const Tensor want = Apply("DepthwiseConv2dNative",
                            {as(kFloat64, operands[0]), as(kFloat64, operands[1])}, {window});
  EXPECT_TRUE(Near(Apply("DepthwiseConv2dNative", operands, {window}), as(kFloat32, want), 1e-3));
}

TEST(Pieces, OfATransposedRowKeepTheirPlaces) {
  std::mt19937 random(2);
  const Tensor x = RandomTensor({1, 1, 700, 200}, random);
  const Tensor filter = RandomTensor({1, 1, 200, 200}, random);
  const Tensor spread =
      Apply("Conv2DBackpropInput", {Vector({1, 1, 1400, 200}), filter, x},
            {{{"strides", List{1, 1, 2, 1}}, {"padding", std::string("SAME")}}, {kFloat32}});
  const Tensor product =
      Apply("MatMul", {x.View({700, 200}), filter.View({200, 200})}, {{{"transpose_b", true}}});
  const Tensor want = Apply("Pad", {product, MakeTensor({2, 2}, {0, 0, 0, 200})});
  EXPECT_TRUE(Near(spread.View({700, 400}), want, 1e-4));
}

TEST(Pieces, OfABatchOfProductsCoverEach) {
  std::mt19937 random(3);
  const Tensor a = RandomTensor({2, 500, 400}, random);
  const Tensor b = RandomTensor({2, 400, 400}, random);
  EXPECT_TRUE(Same(Apply("BatchMatMul", {a, b}, {.threads = 2}), Apply("BatchMatMul", {a, b})));
}

TEST(Pieces, OfALongSortAreInOrder) {
  std::mt19937 random(4);
  const Tensor line = RandomTensor({300'000}, random);
  std::vector<float> want = ValuesOf<float>(line);
  std::ranges::sort(want, std::greater());
  EXPECT_TRUE(ValuesOf<float>(Apply("TopKV2", {line, Tensor::Scalar(300'000)},
                                    {{}, {kFloat32, kInt32}})) == want);
}

}  // namespace
}  // namespace tenon
