// Scans, segment reductions and histograms.
#include <cmath>

#include "tests/math/helpers.h"

namespace tenon {
namespace {

Tensor Int32s(std::initializer_list<int32_t> values) { return Vector<int32_t>(values); }

TEST(ScanTest, AgreesWithPlainLoops) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (const int64_t inner : {0, 1, 3, 512, 1100}) {
    for (int variant = 0; variant < 4; ++variant) {
      const bool exclusive = variant % 2 == 1;
      const bool reverse = variant / 2 == 1;
      constexpr int64_t kLength = 9;
      const Tensor x = RandomTensor({5, kLength, inner}, random);
      Tensor want = x.Clone().value();
      for (int64_t line = 0; line < 5 * inner; ++line) {
        float total = 0;
        for (int64_t i = 0; i < kLength; ++i) {
          const int64_t row = line / inner * kLength + (reverse ? kLength - 1 - i : i);
          float& element = want.mutable_data<float>()[row * inner + line % inner];
          const float before = std::exchange(total, total + element);
          element = exclusive ? before : total;
        }
      }
      const Attributes attributes = {{"exclusive", exclusive}, {"reverse", reverse}};
      ASSERT_TRUE(
          Same(Apply("Cumsum", {x, Tensor::Scalar(-2)}, {attributes, {}, /*threads=*/2}), want));
    }
  }
}

TEST(ScanTest, LogSumExpStartsFromMinusInfinity) {
  EXPECT_TRUE(
      Near(Apply("CumulativeLogsumexp", {Vector<float>({-kInf, 100, 100}), Tensor::Scalar(0)}),
           Vector<float>({-kInf, 100, 100 + std::log(2.0f)}), 1e-6));
}

TEST(SegmentTest, SortedSegmentsWithoutRowsAreZeroOrOne) {
  const std::vector<Tensor> operands = {Int32s({-3, -4, 5}), Int32s({0, 0, 2})};
  EXPECT_TRUE(Same(Apply("SegmentSum", operands), Int32s({-7, 0, 5})));
  EXPECT_TRUE(Same(Apply("SegmentMean", operands), Int32s({-3, 0, 5})));
  EXPECT_TRUE(Same(Apply("SegmentProd", operands), Int32s({12, 1, 5})));
  EXPECT_TRUE(Same(Apply("SegmentMax", operands), Int32s({-3, 0, 5})));
  EXPECT_TRUE(Same(Apply("SegmentMin", operands), Int32s({-4, 0, 5})));
  EXPECT_TRUE(Refuses("SegmentSum", {operands[0], Int32s({0, 2, 1})}, "fall to 1 at entry 2"));
}

TEST(SegmentTest, UnsortedSegmentsDropNegativeIds) {
  const Tensor data = Vector<float>({1, 2, 3});
  EXPECT_TRUE(Same(Apply("UnsortedSegmentMax", {data, Int32s({1, 1, -5}), Tensor::Scalar(2)}),
                   Vector<float>({std::numeric_limits<float>::lowest(), 2})));
  for (const int32_t count : {0, 2}) {
    EXPECT_TRUE(Refuses("UnsortedSegmentSum", {data, Int32s({2, 0, 0}), Tensor::Scalar(count)},
                        "indices[0] = 2"));
  }
}

TEST(SegmentTest, WideRowsAreSharedAmongThreads) {
  std::mt19937 random(6);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  const Tensor data = RandomTensor({3, 30001}, random);
  EXPECT_TRUE(Same(
      Apply("UnsortedSegmentSum", {data, Int32s({0, -1, 0}), Tensor::Scalar(1)}, {.threads = 2}),
      Apply("AddV2", {RowOf(data, 0), RowOf(data, 2)})));
}

TEST(HistogramTest, CountsEachRowApart) {
  const Tensor values = MakeTensor({2, 3}, {1, 1, 7, 0, 1, 0});
  const Tensor two = Tensor::Scalar(2);
  EXPECT_TRUE(Same(Apply("Bincount", {values, two, Int32s({})}), Int32s({2, 3})));
  EXPECT_TRUE(Same(Apply("DenseBincount", {values, two, MakeTensor({2, 3}, {1, 2, 3, 4, 5, 6})}),
                   MakeTensor({2, 2}, {0, 3, 10, 5})));
  EXPECT_TRUE(Same(Apply("DenseBincount", {values, two, Int32s({})}, {{{"binary_output", true}}}),
                   MakeTensor({2, 2}, {0, 1, 1, 1})));
  EXPECT_TRUE(Refuses("Bincount", {Int32s({-4}), two, Int32s({})}, "negative value -4"));
}

TEST(HistogramTest, OutliersGoToTheEnds) {
  EXPECT_TRUE(Same(
      Apply("HistogramFixedWidth", {Int32s({-9, 2, 3, 6, 99}), Int32s({0, 6}), Tensor::Scalar(3)}),
      Int32s({1, 2, 2})));
}

}  // namespace
}  // namespace tenon
