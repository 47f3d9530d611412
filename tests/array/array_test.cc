#include <cmath>
#include <limits>

#include "runtime/evaluate.h"
#include "tenon/builtin_ops.h"
#include "tests/array/numbered.h"

namespace tenon {
namespace {

using ::testing::ElementsAre;

constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
constexpr int64_t kBatch = kFirstSymbol;
constexpr int64_t kLength = kFirstSymbol - 1;

Tensor Matrix() { return MakeTensor<int32_t>({2, 3}, {0, 1, 2, 3, 4, 5}); }

// The shape rule's answer for a float operand of `shape`, and vectors that may hold names.
PartialShape Inferred(std::string_view name, const Shape& shape, const std::vector<Ints>& vectors,
                      const Attributes& attributes = {}) {
  std::vector<DType> types{DType::kFloat32};
  std::vector<StaticOperand> operands{{shape}};
  for (const Ints& values : vectors) {
    types.push_back(DType::kInt64);
    operands.push_back(
        {Shape{std::ssize(values)}, IntVector(values), std::ranges::min(values) <= kFirstSymbol});
  }
  ResourceTable resources;
  const auto op = BuiltinOps().Find(name)->Bind(attributes, types, {DType::kFloat32}, resources);
  return InferShapes(*op.value(), operands).value().shapes[0];
}

TEST(ShapeRules, KeepTheNamesOfSizes) {
  EXPECT_EQ(Inferred("Reshape", {kBatch, 4, 8}, {{-1, 32}}), (Shape{kBatch, 32}));
  EXPECT_EQ(Inferred("Reshape", {kBatch, 4, 8}, {{kBatch, -1}}), (Shape{kBatch, 32}));
  EXPECT_EQ(Inferred("Reshape", {kBatch, kLength, 8}, {{kBatch, -1, 2, 4}}),
            (Shape{kBatch, kLength, 2, 4}));
  EXPECT_EQ(Inferred("Tile", {1, 8}, {{kBatch, 2}}), (Shape{kBatch, 16}));
  EXPECT_EQ(Inferred("Slice", {kBatch, 8}, {{0, 2}, {-1, -1}}), (Shape{kBatch, 6}));
  EXPECT_EQ(Inferred("StridedSlice", {kBatch, 8, 4}, {{0, kLength}, {0, kLength}, {1, 1}},
                     {{"end_mask", int64_t{1}}, {"shrink_axis_mask", int64_t{2}}}),
            (Shape{kBatch, 4}));
}

TEST(ShapeRules, DropANameWhenTheSizeChanges) {
  EXPECT_EQ(Inferred("Reshape", {kBatch, 4, 8}, {{-1, 8}}), (Shape{kUnknownSize, 8}));
  EXPECT_EQ(Inferred("Slice", {kBatch}, {{1}, {-1}}), Shape{kUnknownSize});
  EXPECT_EQ(Inferred("Squeeze", {kBatch, 1}, {}), std::nullopt);
}

TEST(Array, ContiguousResultsShareTheirOperand) {
  const Tensor x = Numbered(DType::kInt32, {4, 1, 8});
  EXPECT_EQ(Apply("Transpose", {x, IntVector({1, 0, 2})}).data(), x.data());
  EXPECT_EQ(Apply("Slice", {x, IntVector({2, 0, 0}), IntVector({2, -1, -1})}).data<int32_t>(),
            x.data<int32_t>() + 16);
  EXPECT_EQ(Apply("Pack", {x}).data(), x.data());
}

TEST(Array, ReadsShapes) {
  const OpTestOptions wide{.output_types = {DType::kInt64, DType::kInt64}};
  const auto shapes = RunOp("ShapeN", {Matrix(), Vector<int32_t>({7})}, wide).value();
  EXPECT_THAT(ValuesOf<int64_t>(shapes[0]), ElementsAre(2, 3));
  EXPECT_THAT(ValuesOf<int64_t>(shapes[1]), ElementsAre(1));
  EXPECT_TRUE(Same(Apply("Size", {Matrix()}), Tensor::Scalar(6)));
  EXPECT_TRUE(Same(Apply("Rank", {Matrix()}), Tensor::Scalar(2)));
  const Tensor vast = Tensor::Allocate(DType::kInt32, {int64_t{1} << 40, 0}).value();
  EXPECT_TRUE(FailsWith(RunOp("Shape", {vast}), kInvalid, "does not fit in int32"));
}

TEST(Array, Reshapes) {
  EXPECT_EQ(Apply("Reshape", {Matrix(), IntVector({-1, 2})}).shape(), (Shape{3, 2}));
  EXPECT_EQ(Apply("Reshape", {Numbered(DType::kInt32, {0, 6}), IntVector({0, -1, 2})}).shape(),
            (Shape{0, 3, 2}));
  const Tensor expanded = Apply("ExpandDims", {Matrix(), Tensor::Scalar(-1)});
  EXPECT_EQ(expanded.shape(), (Shape{2, 3, 1}));
  EXPECT_TRUE(Same(Apply("Squeeze", {expanded}), Matrix()));
  EXPECT_TRUE(FailsWith(RunOp("Reshape", {Matrix(), IntVector({-1, 4})}), kInvalid, "[-1,4]"));
}

TEST(Array, StridedSliceFollowsItsMasks) {
  // x[None, ..., -1]
  const Tensor sliced = Apply(
      "StridedSlice", {Matrix(), IntVector({0, 0, -1}), IntVector({0, 0, 0}), IntVector({1, 1, 1})},
      {.attributes = {{"new_axis_mask", int64_t{1}},
                      {"ellipsis_mask", int64_t{2}},
                      {"shrink_axis_mask", int64_t{4}}}});
  EXPECT_TRUE(Same(sliced, MakeTensor<int32_t>({1, 2}, {2, 5})));
  EXPECT_TRUE(Same(Apply("StridedSlice", {Matrix(), IntVector({kHuge}), IntVector({-kHuge - 1}),
                                          IntVector({-kHuge - 1})}),
                   MakeTensor<int32_t>({1, 3}, {3, 4, 5})));
}

TEST(Array, Fills) {
  const Tensor text = MakeTensor<std::string_view>({}, {"ab"});
  const Tensor filled = Apply("Fill", {IntVector({2}), text}, {.output_types = {DType::kString}});
  EXPECT_THAT(ValuesOf<std::string_view>(filled), ElementsAre("ab", "ab"));
  EXPECT_THAT(ValuesOf<std::string_view>(Apply("ZerosLike", {filled})), ElementsAre("", ""));
  EXPECT_THAT(ValuesOf<double>(Apply("OnesLike", {Vector<double>({3, 4})})), ElementsAre(1, 1));
  const Tensor padded =
      Apply("PadV2", {Vector({1}), MakeTensor<int32_t>({1, 2}, {1, 2}), Tensor::Scalar(9)});
  EXPECT_THAT(ValuesOf<int32_t>(padded), ElementsAre(9, 1, 9, 9));
}

TEST(Array, GatherNdRefusesOrIgnoresABadIndex) {
  const Tensor indices = MakeTensor<int64_t>({2, 2}, {1, 2, 0, 3});
  EXPECT_TRUE(FailsWith(RunOp("GatherNd", {Matrix(), indices}), kInvalid, "indices[1] = [0,3]"));
  const Tensor picked = Apply("GatherNd", {Matrix(), indices},
                              {.attributes = {{"bad_indices_policy", std::string("IGNORE")}}});
  EXPECT_THAT(ValuesOf<int32_t>(picked), ElementsAre(5, 0));
}

TEST(Array, FindsPlacesAndDistinctValues) {
  const Tensor places = Apply("Where", {MakeTensor<float>({2, 2}, {-0.F, 3, NAN, 0})},
                              {.output_types = {DType::kInt64}});
  EXPECT_TRUE(Same(places, MakeTensor<int64_t>({2, 2}, {0, 1, 1, 0})));
  const auto unique = RunOp("UniqueWithCounts", {Vector<float>({4, NAN, 2, 4, NAN})},
                            {.output_types = {DType::kFloat32, DType::kInt32, DType::kInt32}});
  EXPECT_TRUE(Same(unique.value()[0], Vector<float>({4, NAN, 2, NAN})));
  EXPECT_TRUE(Same(unique.value()[1], Vector({0, 1, 2, 0, 3})));
  EXPECT_TRUE(Same(unique.value()[2], Vector({2, 1, 1, 1})));
}

TEST(Array, NamesWhatItRefuses) {
  EXPECT_TRUE(FailsWith(RunOp("Gather", {Matrix(), Vector({0, -1})}), kInvalid,
                        "indices[1] = -1 is not in [0, 2)"));
  const Attributes one_table{{"sources", std::vector<int64_t>{1}},
                             {"columns", std::vector<int64_t>{0}},
                             {"moduli", std::vector<int64_t>{0}}};
  EXPECT_TRUE(FailsWith(RunOp("_GatherConcat", {Matrix(), Vector({0, 2})}, {one_table}), kInvalid,
                        "table 0: indices[1] = 2 is not in [0, 2)"));
  EXPECT_TRUE(FailsWith(RunOp("Transpose", {Matrix(), IntVector({1, 1})}), kInvalid, "twice"));
  EXPECT_TRUE(FailsWith(RunOp("ConcatV2", {Matrix(), Vector({1}), Tensor::Scalar(0)}), kInvalid,
                        "[2,3] and [1]"));
  EXPECT_TRUE(FailsWith(RunOp("Slice", {Matrix(), IntVector({1, 0}), IntVector({kHuge, 1})}),
                        kInvalid, "outside axis 0"));
  EXPECT_TRUE(FailsWith(RunOp("EnsureShape", {Matrix()}, {{{"shape", PartialShape({-1, 4})}}}),
                        kInvalid, "[?,4]"));
}

TEST(Array, RefusesSizesThatOverflow) {
  const int64_t wraps_to_zero = int64_t{1} << 62;
  EXPECT_TRUE(FailsWith(RunOp("Tile", {Vector({1, 2, 3, 4}), IntVector({wraps_to_zero})}), kInvalid,
                        "limits"));
  EXPECT_TRUE(FailsWith(RunOp("Pad", {Vector({1, 2}), IntVector({kHuge, kHuge}).View({1, 2})}),
                        kInvalid, "limits"));
  EXPECT_TRUE(
      FailsWith(RunOp("Reshape", {Numbered(DType::kInt32, {0}), IntVector({wraps_to_zero, 4})}),
                kInvalid, "cannot give"));
}

}  // namespace
}  // namespace tenon
