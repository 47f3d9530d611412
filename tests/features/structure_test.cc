// Ragged and sparse tensors, crosses, and mutable tables.
#include <algorithm>
#include <array>

#include "tests/support/testing.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;
using Text = std::string_view;
using enum DType;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

Tensor Longs(std::initializer_list<int64_t> values) { return Vector(values); }
Tensor Pairs(std::initializer_list<int64_t> values) {
  return MakeTensor({std::ssize(values) / 2, 2}, values);
}

TEST(Ragged, BecomesDenseOrSparse) {
  const auto densify = [](const Tensor& shape, const Tensor& splits) {
    return RunOp("RaggedTensorToTensor", {shape, Vector({1, 2, 3}), Tensor::Scalar(9), splits},
                 {{{"row_partition_types", std::vector<std::string>{"ROW_SPLITS"}}}});
  };
  EXPECT_THAT(ValuesOf<int32_t>(densify(Tensor::Scalar(-1), Longs({0, 2, 3})).value()[0]),
              ElementsAre(1, 2, 3, 9));
  EXPECT_THAT(ValuesOf<int32_t>(densify(Vector({3, 1}), Longs({0, 2, 3})).value()[0]),
              ElementsAre(1, 3, 9));
  EXPECT_TRUE(
      FailsWith(densify(Tensor::Scalar(-1), Longs({0, 4})), kInvalidArgument, "hold 4 values"));
  EXPECT_TRUE(FailsWith(densify(Tensor::Scalar(-1), Longs({0, 5, 3})), kInvalidArgument,
                        "fall from 5 to 3"));
  EXPECT_THAT(ValuesOf<int64_t>(Apply("RaggedTensorToSparse", {Longs({0, 0, 2}), Vector({1, 2})},
                                      {{}, {kInt64, kInt32, kInt64}})),
              ElementsAre(1, 0, 1, 1));
}

TEST(Ragged, IsMadeGatheredAndCounted) {
  const OpTestOptions ragged{{}, {kInt64, kInt32}};
  const std::vector<Tensor> ranges =
      RunOp("RaggedRange", {Vector({0, 3}), Tensor::Scalar(2), Vector({1, -5})}, ragged).value();
  EXPECT_THAT(ValuesOf<int32_t>(ranges[1]), ElementsAre(0, 1, 3));
  const std::vector<Tensor> picked =
      RunOp("RaggedGather", {ranges[0], ranges[1], Vector({1, 0})}, ragged).value();
  EXPECT_THAT(ValuesOf<int64_t>(picked[0]), ElementsAre(0, 1, 3));
  EXPECT_THAT(ValuesOf<int32_t>(picked[1]), ElementsAre(3, 0, 1));
  EXPECT_FALSE(RunOp("RaggedGather", {ranges[0], ranges[1], Vector({2})}, ragged).ok());
  EXPECT_THAT(ValuesOf<int64_t>(
                  Apply("RaggedBincount", {ranges[0], ranges[1], Tensor::Scalar(2), Longs({})})),
              ElementsAre(1, 1, 0, 0));
}

TEST(Sparse, IsReorderedAsAStableSortWould) {
  constexpr int64_t kEntries = 500;
  std::mt19937_64 random(1);
  std::vector<std::array<int64_t, 3>> entries;
  std::vector<int64_t> indices;
  std::vector<int64_t> values;
  for (int64_t i = 0; i < kEntries; ++i) {
    entries.push_back({static_cast<int64_t>(random() % 5) - 1,
                       static_cast<int64_t>(random() % 40 << random() % 40), i});
    indices.insert(indices.end(), {entries[i][0], entries[i][1]});
    values.push_back(i);
  }
  const std::vector<Tensor> sorted =
      RunOp("SparseReorder",
            {Tensor::Borrow(kInt64, {kEntries, 2}, indices.data()),
             Tensor::Borrow(kInt64, {kEntries}, values.data()), Longs({4, INT64_MAX})},
            {{}, {kInt64, kInt64}})
          .value();
  std::ranges::sort(entries);
  for (int64_t i = 0; i < kEntries; ++i) EXPECT_EQ(sorted[1].data<int64_t>()[i], entries[i][2]);
}

TEST(Sparse, BecomesDenseUnlessItsIndicesAreWrong) {
  const auto densify = [](const Tensor& indices) {
    return RunOp("SparseToDense", {indices, Longs({2, 2}), Vector({1, 2}), Tensor::Scalar(0)},
                 {{}, {kInt32}});
  };
  EXPECT_THAT(ValuesOf<int32_t>(densify(Pairs({0, 1, 1, 0})).value()[0]), ElementsAre(0, 1, 2, 0));
  EXPECT_TRUE(
      FailsWith(densify(Pairs({1, 0, 0, 1})), kInvalidArgument, "indices[1] is out of order"));
  EXPECT_FALSE(densify(Pairs({0, 0, 0, 2})).ok());
}

TEST(Sparse, IsSplitAndJoinedAgain) {
  const Tensor indices = Pairs({0, 0, 0, 2, 1, 1});
  const std::vector<Tensor> parts =
      RunOp("SparseSplit",
            {Tensor::Scalar<int64_t>(1), indices, Vector<Text>({"a", "b", "c"}), Longs({2, 3})},
            {{}, {kInt64, kInt64, kString, kString, kInt64, kInt64}})
          .value();
  EXPECT_THAT(ValuesOf<Text>(parts[2]), ElementsAre("a", "c"));
  const std::vector<Tensor> whole =
      RunOp("SparseConcat", parts, {{{"concat_dim", int64_t{1}}}, {kInt64, kString, kInt64}})
          .value();
  EXPECT_TRUE(Same(whole[0], indices));
  EXPECT_THAT(ValuesOf<Text>(whole[1]), ElementsAre("a", "b", "c"));
}

TEST(Sparse, DoesArithmetic) {
  const auto apply = [](Text op, const Tensor& operand) {
    return ValuesOf<int32_t>(
        Apply(op, {Pairs({0, 0, 0, 1, 1, 1}), Vector({2, 3, -4}), Longs({2, 2}), operand},
              {{}, {kInt32}}));
  };
  EXPECT_THAT(apply("SparseTensorDenseMatMul", MakeTensor({2, 1}, {10, 1})), ElementsAre(23, -4));
  EXPECT_THAT(apply("SparseDenseCwiseMul", Vector({10, 1})), ElementsAre(20, 3, -4));
  EXPECT_THAT(apply("SparseTensorDenseAdd", MakeTensor({2, 2}, {1, 1, 1, 1})),
              ElementsAre(3, 4, 1, -3));
  EXPECT_THAT(apply("SparseReduceSum", Vector({0})), ElementsAre(2, -1));
  EXPECT_THAT(apply("SparseReduceMax", Vector({-1})), ElementsAre(3, -4));
}

TEST(Cross, TakesEveryCombinationInOrder) {
  const auto cross = [](const Tensor& first, const Tensor& second, bool hashed) {
    return Apply("RaggedCross", {first, second},
                 {{{"input_order", std::string("DD")}, {"hashed_output", hashed}},
                  {hashed ? kInt64 : kString, kInt64}});
  };
  const Tensor words = MakeTensor<Text>({1, 2}, {"a", "b"});
  const Tensor numbers = MakeTensor<int64_t>({1, 3}, {1, 2, 3});
  const Tensor joined = cross(words, numbers, false);
  EXPECT_THAT(ValuesOf<Text>(joined),
              ElementsAre("a_X_1", "a_X_2", "a_X_3", "b_X_1", "b_X_2", "b_X_3"));
  const Tensor hashes = cross(words, numbers, true);
  for (int64_t i = 0; i < 6; ++i) {
    EXPECT_TRUE(Same(hashes.View({1}, i),
                     cross(words.View({1, 1}, i / 3), numbers.View({1, 1}, i % 3), true)));
  }
}

TEST(MutableTable, InsertsOverwritesAndRemoves) {
  const Tensor table =
      Apply("MutableHashTableOfTensorsV2", {},
            {{{"key_dtype", kInt64}, {"value_dtype", kString}, {"value_shape", PartialShape({2})}},
             {kResource}});
  const auto write = [&](Text op, std::vector<Tensor> operands) {
    operands.insert(operands.begin(), table);
    return RunOp(op, operands);
  };
  EXPECT_OK(write("LookupTableInsertV2",
                  {Longs({1, 2, 1}), MakeTensor<Text>({3, 2}, {"a", "b", "c", "d", "", "f"})}));
  EXPECT_OK(write("LookupTableRemoveV2", {Longs({2, 3})}));
  const Tensor found =
      Apply("LookupTableFindV2", {table, Longs({2, 1}), Vector<Text>({"x", "y"})}, {{}, {kString}});
  EXPECT_THAT(ValuesOf<Text>(found), ElementsAre("x", "y", "", "f"));
  EXPECT_THAT(ValuesOf<int64_t>(Apply("LookupTableExportV2", {table}, {{}, {kInt64, kString}})),
              ElementsAre(1));
  EXPECT_TRUE(FailsWith(write("LookupTableInsertV2", {Longs({1}), Vector<Text>({"a"})}),
                        kInvalidArgument, "not [1,2]"));
}

}  // namespace
}  // namespace tenon
