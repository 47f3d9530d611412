// Colors, warps, decompositions and samplers.
#include <cmath>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

using namespace std::string_literals;
using enum DType;

TEST(ColorTest, KnowsThePrimaries) {
  const Tensor rgb = MakeTensor<float>({1, 3, 3}, {1, 0, 0, 0, 0.5, 0.5, 2, 2, 2});
  const Tensor hsv = MakeTensor<float>({1, 3, 3}, {0, 1, 1, 0.5, 1, 0.5, 0, 0, 2});
  EXPECT_TRUE(Near(Apply("RGBToHSV", {rgb}), hsv, 1e-6));
  EXPECT_TRUE(Near(Apply("HSVToRGB", {hsv}), rgb, 1e-6));
  EXPECT_TRUE(Near(Apply("AdjustHue", {rgb, Tensor::Scalar(-1.0f / 3)}),
                   MakeTensor<float>({1, 3, 3}, {0, 0, 1, 0.5, 0.5, 0, 2, 2, 2}), 1e-6));
  EXPECT_TRUE(Near(Apply("AdjustSaturation", {rgb, Tensor::Scalar(0.5f)}),
                   MakeTensor<float>({1, 3, 3}, {1, 0.5, 0.5, 0.25, 0.5, 0.5, 2, 2, 2}), 1e-6));
  EXPECT_TRUE(Refuses("RGBToHSV", {Vector<float>({1, 2})}, "3 channels"));
}

TEST(ColorTest, ContrastKeepsEachChannelsMean) {
  const Tensor image = MakeTensor<float>({1, 2, 2}, {1, 10, 3, 30});
  EXPECT_TRUE(Same(Apply("AdjustContrastv2", {image, Tensor::Scalar(2.0f)}),
                   MakeTensor<float>({1, 2, 2}, {0, 0, 4, 40})));
}

TEST(WarpTest, FillsWhatLiesOutside) {
  const auto shifted = [](const std::string& mode, float shift) {
    return ValuesOf<float>(Apply("ImageProjectiveTransformV3",
                                 {MakeTensor<float>({1, 1, 3, 1}, {1, 2, 3}),
                                  MakeTensor<float>({1, 8}, {1, 0, shift, 0, 1, 0, 0, 0}),
                                  Vector({1, 3}), Tensor::Scalar(9.0f)},
                                 {{{"interpolation", "BILINEAR"s}, {"fill_mode", mode}}}));
  };
  EXPECT_THAT(shifted("CONSTANT", 0.5), testing::ElementsAre(1.5, 2.5, 6));
  EXPECT_THAT(shifted("NEAREST", 2), testing::ElementsAre(3, 3, 3));
  EXPECT_THAT(shifted("REFLECT", -2), testing::ElementsAre(2, 1, 1));
  EXPECT_THAT(shifted("WRAP", 1), testing::ElementsAre(2, 3, 1));
  EXPECT_THAT(shifted("CONSTANT", 1e30f), testing::ElementsAre(0, 0, 0));
}

TEST(WarpTest, ABoxFilterAverages) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const int64_t channels : {1, 3, 9}) {
    const Tensor image = RandomTensor({2, 6, 8, channels}, random);
    EXPECT_TRUE(Near(Apply("ScaleAndTranslate",
                           {image, Vector({3, 2}), Vector({0.5f, 0.25f}), Vector({0.0f, 0.0f})},
                           {{{"kernel_type", "box"s}}}),
                     Apply("ResizeArea", {image, Vector({3, 2})}), 1e-5));
    EXPECT_TRUE(Refuses("ScaleAndTranslate",
                        {image, Vector({3, 2}), Vector({kNan, 1.0f}), Vector({0.0f, 0.0f})},
                        "must be positive"));
  }
}

TEST(DecompositionTest, FactorsMultiplyBack) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  const auto product = [](const Tensor& a, const Tensor& b, bool adjoint) {
    return Apply("BatchMatMulV2", {a, b}, {{{"adj_y", adjoint}}});
  };
  const auto scaled = [](const Tensor& columns, const Tensor& by) {
    return Apply("Mul", {columns, by.View({2, 1, by.shape()[1]})});
  };
  for (const Shape& shape : {Shape{2, 5, 3}, Shape{2, 3, 5}}) {
    const Tensor a = RandomTensor(shape, random);
    const auto qr = RunOp("Qr", {a}, {{}, {kFloat32, kFloat32}}).value();
    EXPECT_TRUE(Near(product(qr[0], qr[1], false), a, 1e-5));
    const auto svd = RunOp("Svd", {a}, {{}, {kFloat32, kFloat32, kFloat32}}).value();
    EXPECT_TRUE(Near(product(scaled(svd[1], svd[0]), svd[2], true), a, 1e-5));
    const Tensor gram = product(a, a, true);
    const auto eigen = RunOp("SelfAdjointEigV2", {gram}, {{}, {kFloat32, kFloat32}}).value();
    EXPECT_TRUE(Near(product(scaled(eigen[1], eigen[0]), eigen[1], true), gram, 1e-5));
    EXPECT_TRUE(Near(product(a, Apply("MatrixSolveLs", {a, gram, Tensor::Scalar(0.0)}), false),
                     gram, 1e-4));
  }
  const auto lu =
      RunOp("Lu", {MakeTensor<float>({2, 2}, {1, 3, 2, 4})}, {{}, {kFloat32, kInt32}}).value();
  EXPECT_THAT(ValuesOf<float>(lu[0]), testing::ElementsAre(2, 4, 0.5, 1));
  EXPECT_THAT(ValuesOf<int32_t>(lu[1]), testing::ElementsAre(1, 0));
}

TEST(RejectionSamplingTest, MeansAndVariancesAreTheParameter) {
  constexpr int32_t kCount = 20000;
  for (const char* op : {"StatelessRandomGammaV2", "StatelessRandomPoisson"}) {
    for (const double parameter : {0.3, 1.0, 40.0}) {
      const Tensor samples = Apply(
          op, {Vector({kCount}), Vector({1, 2}), Tensor::Scalar(parameter)}, {{}, {kFloat64}, 2});
      double mean = 0;
      double variance = 0;
      for (const double sample : samples.values<double>()) {
        mean += sample / kCount;
        variance += std::pow(sample - parameter, 2) / kCount;
      }
      EXPECT_NEAR(mean / parameter, 1, 0.05) << op;
      EXPECT_NEAR(variance / parameter, 1, 0.12) << op;
    }
    EXPECT_TRUE(
        Same(Apply(op, {Vector({1}), Vector({1, 2}), Tensor::Scalar(kNan)}, {{}, {kFloat32}}),
             Vector({kNan})));
  }
}

TEST(DecompositionTest, InvertsFloat16) {
  const auto halves = [](const Tensor& x) { return Apply("Cast", {x}, {{}, {kFloat16}}); };
  EXPECT_TRUE(Same(Apply("MatrixInverse", {halves(MakeTensor<float>({2, 2}, {2, 1, 0, 4}))}),
                   halves(MakeTensor<float>({2, 2}, {0.5, -0.125, 0, 0.25}))));
}

TEST(StatelessShuffleTest, PermutesRows) {
  const Tensor rows = Vector({0, 1, 2, 3, 4, 5, 6, 7});
  const Tensor shuffled = Apply("StatelessShuffle", {rows, Vector<uint64_t>({5}),
                                                     Vector<uint64_t>({1, 2}), Tensor::Scalar(1)});
  EXPECT_FALSE(Same(shuffled, rows));
  EXPECT_THAT(ValuesOf<int32_t>(shuffled),
              testing::UnorderedElementsAreArray(ValuesOf<int32_t>(rows)));
}

}  // namespace
}  // namespace tenon
