#include <algorithm>
#include <cmath>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

// One element of a bilinear resize with half-pixel centers.
float PlainBilinear(const Tensor& images, const Shape& to, int64_t index) {
  const Shape& from = images.shape();
  const auto position = [&](int axis) {
    const auto at = static_cast<double>(index / to.Product(axis + 1, 4) % to[axis]);
    const auto size = static_cast<double>(from[axis]);
    return std::clamp((at + 0.5) * size / static_cast<double>(to[axis]) - 0.5, 0.0, size - 1);
  };
  const auto weight = [&](int axis, int64_t pixel) {
    return std::max(0.0, 1 - std::abs(position(axis) - static_cast<double>(pixel)));
  };
  const float* first =
      images.data<float>() + index / to.Product(1, 4) * from.Product(1, 4) + index % to[3];
  double sum = 0;
  for (int64_t i = 0; i < from[1] * from[2]; ++i) {
    sum += first[i * to[3]] * weight(1, i / from[2]) * weight(2, i % from[2]);
  }
  return static_cast<float>(sum);
}

TEST(Resize, BilinearMatchesAPlainLoop) {
  std::mt19937 random(1);
  std::uniform_int_distribution<int32_t> size(1, 12);
  for (int trial = 0; trial < 20; ++trial) {
    const Tensor images = RandomTensor({2, size(random), size(random), 1 + trial % 4}, random);
    Tensor got = Apply("ResizeBilinear", {images, Vector({size(random), size(random)})},
                       {{{"half_pixel_centers", true}}, {}, 2});
    Tensor want = got.Clone().value();
    for (int64_t i = 0; i < want.num_elements(); ++i) {
      want.mutable_data<float>()[i] = PlainBilinear(images, want.shape(), i);
    }
    EXPECT_TRUE(Near(got, want, 1e-5));
  }
}

TEST(Resize, PicksAveragesAndRefusesNoSize) {
  const Tensor row = MakeTensor<float>({1, 1, 4, 1}, {1, 3, 5, 9});
  EXPECT_THAT(ValuesOf<float>(Apply("ResizeNearestNeighbor", {row, Vector({2, 2})})),
              ElementsAre(1, 5, 1, 5));
  EXPECT_THAT(ValuesOf<float>(Apply("ResizeArea", {row, Vector({1, 2})})), ElementsAre(2, 7));
  EXPECT_THAT(ValuesOf<float>(Apply("ResizeBicubic", {row, Vector({1, 2})})), ElementsAre(1, 5));
  EXPECT_TRUE(FailsWith(RunOp("ResizeBicubic", {row, Vector({0, 2})}), kInvalidArgument, "0x2"));
}

TEST(CropAndResize, ExtrapolatesAndChecksTheImageIndex) {
  const auto crop = [](int32_t image) {
    return RunOp("CropAndResize",
                 {MakeTensor<float>({1, 1, 2, 1}, {2, 4}),
                  MakeTensor<float>({1, 4}, {0, 0.5, 0, 1.5}), Vector({image}), Vector({1, 3})},
                 {{{"extrapolation_value", -1.0F}}});
  };
  EXPECT_THAT(ValuesOf<float>(crop(0).value()[0]), ElementsAre(3, 4, -1));
  EXPECT_TRUE(FailsWith(crop(1), absl::StatusCode::kOutOfRange, "box_index[0] = 1"));
}

TEST(ExtractImagePatches, PadsWithZeros) {
  const std::vector<int64_t> ones(4, 1);
  const Attributes attributes{{"ksizes", std::vector<int64_t>{1, 1, 2, 1}},
                              {"strides", ones},
                              {"rates", ones},
                              {"padding", std::string("SAME")}};
  EXPECT_THAT(ValuesOf<int32_t>(
                  Apply("ExtractImagePatches", {MakeTensor({1, 1, 2, 1}, {7, 8})}, {attributes})),
              ElementsAre(7, 8, 8, 0));
}

TEST(NonMaxSuppression, KeepsTheBetterOfEachPair) {
  constexpr int32_t kPairs = 50;
  std::vector<float> boxes;
  std::vector<float> scores;
  std::vector<int32_t> better;
  for (int32_t i = 0; i < 2 * kPairs; ++i) {
    const auto left = static_cast<float>(2 * (i % kPairs));
    boxes.insert(boxes.end(), {0, left, 1, left + 1});
    scores.push_back(static_cast<float>(i));
    if (i >= kPairs) better.insert(better.begin(), i);
  }
  const Tensor picked = Apply("NonMaxSuppressionV2",
                              {Tensor::Borrow(kFloat32, {2 * kPairs, 4}, boxes.data()),
                               Tensor::Borrow(kFloat32, {2 * kPairs}, scores.data()),
                               Tensor::Scalar(1000), Tensor::Scalar(0.5F)},
                              {{}, {kInt32}});
  EXPECT_EQ(ValuesOf<int32_t>(picked), better);
}

}  // namespace
}  // namespace tenon
