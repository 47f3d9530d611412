// Scatters, partitions, searches and arithmetic on indices.
#include <algorithm>

#include "tests/array/numbered.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using Text = std::string_view;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

Tensor Int32s(std::initializer_list<int32_t> values) { return Vector<int32_t>(values); }
Tensor Column(std::initializer_list<int32_t> values) {
  return MakeTensor<int32_t>({std::ssize(values), 1}, values);
}

TEST(ScatterTest, FoldsRepeatedIndicesInOrder) {
  const std::vector<Tensor> operands = {Int32s({5, 5, 5}), Column({2, 0, 2}), Int32s({7, 1, 3})};
  EXPECT_TRUE(Same(Apply("TensorScatterUpdate", operands), Int32s({1, 5, 3})));
  EXPECT_TRUE(Same(Apply("TensorScatterAdd", operands), Int32s({6, 5, 15})));
  EXPECT_TRUE(Same(Apply("TensorScatterSub", operands), Int32s({4, 5, -5})));
  EXPECT_TRUE(Same(Apply("TensorScatterMin", operands), Int32s({1, 5, 3})));
  EXPECT_TRUE(Same(Apply("TensorScatterMax", operands), Int32s({5, 5, 7})));
}

TEST(ScatterTest, RefusesOrIgnoresABadIndex) {
  const std::vector<Tensor> operands = {Column({1, 3}), Int32s({7, 8}), Int32s({3})};
  EXPECT_TRUE(FailsWith(RunOp("ScatterNd", operands), kInvalid, "indices[1] = 3"));
  EXPECT_TRUE(Same(Apply("ScatterNd", operands, {{{"bad_indices_policy", std::string("IGNORE")}}}),
                   Int32s({0, 7, 0})));
}

TEST(ScatterTest, InplaceRowsWrapAround) {
  EXPECT_TRUE(Same(Apply("InplaceAdd", {Int32s({1, 2, 3}), Int32s({-1, 4}), Int32s({10, 20})}),
                   Int32s({1, 22, 13})));
}

TEST(ScatterTest, OneHotLeavesIndicesOutOfRangeOff) {
  const std::vector<Tensor> operands = {Int32s({1, -1, 2}), Tensor::Scalar(2), Tensor::Scalar(7),
                                        Tensor::Scalar(3)};
  EXPECT_TRUE(Same(Apply("OneHot", operands), MakeTensor({3, 2}, {3, 7, 3, 3, 3, 3})));
  EXPECT_TRUE(Same(Apply("OneHot", operands, {{{"axis", int64_t{0}}}}),
                   MakeTensor({2, 3}, {3, 3, 3, 7, 3, 3})));
}

TEST(ScatterTest, StridedUpdateBroadcastsItsValue) {
  EXPECT_TRUE(Same(
      Apply("TensorStridedSliceUpdate", {MakeTensor({2, 3}, {1, 2, 3, 4, 5, 6}), Int32s({0, 2}),
                                         Int32s({2, -4}), Int32s({1, -2}), Int32s({8, 9})}),
      MakeTensor({2, 3}, {9, 2, 8, 9, 5, 8})));
}

TEST(PartitionTest, StitchUndoesPartition) {
  const Tensor data = Numbered(DType::kString, {5, 3});
  const Tensor partitions = Int32s({1, 0, 1, 1, 0});
  const auto split = [&](const Tensor& x) {
    return RunOp("DynamicPartition", {x, partitions}, {.output_types = {x.dtype(), x.dtype()}});
  };
  const std::vector<Tensor> places = split(Int32s({0, 1, 2, 3, 4})).value();
  const std::vector<Tensor> parts = split(data).value();
  EXPECT_THAT(ValuesOf<int32_t>(places[0]), ElementsAre(1, 4));
  EXPECT_TRUE(Same(Apply("DynamicStitch", {places[0], places[1], parts[0], parts[1]},
                         {.output_types = {DType::kString}}),
                   data));
  EXPECT_TRUE(FailsWith(RunOp("DynamicPartition", {data, partitions}), kInvalid, "[0] = 1"));
}

TEST(SearchTest, BoundsAgreeWithTheStandardLibrary) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): tests must repeat.
  for (int64_t length = 0; length < 70; ++length) {
    Ints sorted(length);
    Ints values(Between(0, 200, random));
    for (int64_t& x : sorted) x = Between(0, 30, random);
    for (int64_t& x : values) x = Between(-1, 31, random);
    std::ranges::sort(sorted);
    const std::vector<Tensor> operands = {IntVector(sorted).View({1, length}),
                                          IntVector(values).View({1, std::ssize(values)})};
    const auto lower = ValuesOf<int64_t>(Apply("LowerBound", operands));
    const auto upper = ValuesOf<int64_t>(Apply("UpperBound", operands));
    for (size_t i = 0; i < values.size(); ++i) {
      ASSERT_EQ(lower[i], std::ranges::lower_bound(sorted, values[i]) - sorted.begin());
      ASSERT_EQ(upper[i], std::ranges::upper_bound(sorted, values[i]) - sorted.begin());
    }
  }
}

TEST(SearchTest, AValueOnABoundaryGoesToTheBucketAbove) {
  const auto bucketize = [](std::vector<float> boundaries) {
    return RunOp("Bucketize", {Int32s({-1, 0, 5})}, {{{"boundaries", std::move(boundaries)}}});
  };
  EXPECT_TRUE(Same(bucketize({0, 4.5})->at(0), Int32s({0, 1, 2})));
  EXPECT_TRUE(FailsWith(bucketize({1, 0}), kInvalid, "not sorted"));
}

TEST(SearchTest, FindsDistinctSlicesAndDifferences) {
  const OpTestOptions two = {.output_types = {DType::kInt32, DType::kInt32}};
  const auto unique = RunOp("UniqueV2", {MakeTensor({2, 3}, {1, 2, 1, 3, 3, 3}), Int32s({1})}, two);
  EXPECT_TRUE(Same(unique->at(0), MakeTensor({2, 2}, {1, 2, 3, 3})));
  EXPECT_TRUE(Same(unique->at(1), Int32s({0, 1, 0})));
  const auto difference = RunOp("ListDiff", {Int32s({4, 5, 4, 6}), Int32s({5, 9})}, two);
  EXPECT_TRUE(Same(difference->at(0), Int32s({4, 4, 6})));
  EXPECT_TRUE(Same(difference->at(1), Int32s({0, 2, 3})));
}

TEST(IndexMathTest, ComputesWithShapesAndIndices) {
  EXPECT_TRUE(Same(Apply("BroadcastArgs", {Int32s({3, 1}), Int32s({0})}), Int32s({3, 0})));
  EXPECT_TRUE(Same(Apply("InvertPermutation", {Int32s({1, 2, 0})}), Int32s({2, 0, 1})));
  EXPECT_TRUE(FailsWith(RunOp("InvertPermutation", {Int32s({1, 1})}), kInvalid, "1 twice"));
  EXPECT_TRUE(Same(Apply("UnravelIndex", {Int32s({5, 1}), Int32s({2, 3})}),
                   MakeTensor({2, 2}, {1, 0, 2, 1})));
  EXPECT_TRUE(Same(Apply("Bitcast", {Tensor::Scalar(1.0f)}, {.output_types = {DType::kUint16}}),
                   Vector<uint16_t>({0, 0x3f80})));
}

TEST(TransposeTest, WorksBeyondTheCache) {
  constexpr int32_t kRows = 1531;
  constexpr int32_t kColumns = 1411;
  const Tensor numbers =
      Apply("Range", {Tensor::Scalar(0), Tensor::Scalar(kRows * kColumns), Tensor::Scalar(1)});
  const Tensor turned =
      Apply("Transpose", {numbers.View({kRows, kColumns}), Int32s({1, 0})}, {.threads = 2});
  for (int32_t i = 0; i < kRows * kColumns; ++i) {
    ASSERT_EQ(turned.data<int32_t>()[i], i % kRows * kColumns + i / kRows);
  }
}

TEST(DataFormatTest, TranslatesAxesAndLists) {
  EXPECT_TRUE(Same(Apply("DataFormatDimMap", {Int32s({0, 1, -1})}), Int32s({0, 2, 1})));
  EXPECT_TRUE(Same(Apply("DataFormatVecPermute", {Int32s({5, 6, 7, 8})}), Int32s({5, 8, 6, 7})));
  EXPECT_TRUE(FailsWith(RunOp("DataFormatVecPermute", {Int32s({5, 6, 7})}), kInvalid, "NHWC"));
}

}  // namespace
}  // namespace tenon
