// Rolls, mirrors, blocks and diagonals, against each one's definition.
#include <algorithm>

#include "tests/array/numbered.h"

namespace tenon {
namespace {

constexpr int kTrials = 150;
constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;

class RearrangeTest : public ::testing::Test {
 protected:
  int64_t Pick(int64_t low, int64_t high) { return Between(low, high, random_); }
  Tensor AnyTensor(int rank) { return Numbered(RandomType(random_), RandomShape(rank, random_)); }
  static Tensor Pairs(const Ints& values) {
    return IntVector(values).View({std::ssize(values) / 2, 2});
  }

  std::mt19937 random_{11};  // NOLINT(bugprone-random-generator-seed): tests must repeat.
};

TEST_F(RearrangeTest, RollAddsUpTheShiftsOfAnAxis) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = AnyTensor(static_cast<int>(Pick(1, 4)));
    const Ints shifts = {Pick(-70, 70), Pick(-9, 9), Pick(-9, 9)};
    const Ints axes = {Pick(0, x.rank() - 1), Pick(0, x.rank() - 1), Pick(0, x.rank() - 1)};
    const Tensor want = Rearranged(x, x.shape(), [&](Ints at) {
      for (size_t i = 0; i < axes.size(); ++i) {
        const int64_t size = x.shape()[axes[i]];
        at[axes[i]] = ((at[axes[i]] - shifts[i]) % size + size) % size;
      }
      return at;
    });
    ASSERT_TRUE(Same(Apply("Roll", {x, IntVector(shifts), IntVector(axes)}, {.threads = 2}), want));
  }
}

TEST_F(RearrangeTest, MirrorPadReflectsAboutOrBesideTheEdge) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = AnyTensor(static_cast<int>(Pick(1, 3)));
    const int64_t edge = x.num_elements() == 0 ? 1 : Pick(0, 1);
    Shape shape = x.shape();
    Ints paddings;
    for (int i = 0; i < 2 * x.rank(); ++i) {
      paddings.push_back(Pick(0, x.shape()[i / 2] - 1 + edge));
      shape[i / 2] += paddings.back();
    }
    const Tensor want = Rearranged(x, shape, [&](Ints at) {
      for (int axis = 0; axis < x.rank(); ++axis) {
        const int64_t i = at[axis] - paddings[2 * axis];
        const int64_t last = x.shape()[axis] - 1;
        at[axis] = i < 0 ? -i - edge : i > last ? 2 * last - i + edge : i;
      }
      return at;
    });
    const std::string mode = edge == 1 ? "SYMMETRIC" : "REFLECT";
    ASSERT_TRUE(Same(Apply("MirrorPad", {x, Pairs(paddings)}, {{{"mode", mode}}}), want));
  }
  EXPECT_TRUE(FailsWith(RunOp("MirrorPad", {Vector<float>({1, 2}), Pairs({2, 0})},
                              {{{"mode", std::string("REFLECT")}}}),
                        kInvalid, "too short to mirror 2"));
}

TEST_F(RearrangeTest, BatchToSpaceUndoesSpaceToBatch) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const Tensor x = AnyTensor(4);
    const Ints block = {Pick(1, 4), Pick(1, 4)};
    Shape shape = x.shape();
    Ints pads;
    for (int i = 0; i < 2; ++i) {
      pads.push_back(Pick(0, 5));
      pads.push_back(block[i] - (shape[i + 1] + pads.back()) % block[i]);
      shape[i + 1] = (shape[i + 1] + pads[2 * i] + pads[2 * i + 1]) / block[i];
      shape[0] *= block[i];
    }
    const Tensor want = Rearranged(x, shape, [&](const Ints& at) {
      const int64_t place = at[0] / x.shape()[0];
      return Ints{at[0] % x.shape()[0], at[1] * block[0] + place / block[1] - pads[0],
                  at[2] * block[1] + place % block[1] - pads[2], at[3]};
    });
    ASSERT_TRUE(Same(Apply("SpaceToBatchND", {x, IntVector(block), Pairs(pads)}), want));
    ASSERT_TRUE(Same(Apply("BatchToSpaceND", {want, IntVector(block), Pairs(pads)}), x));
  }
}

TEST_F(RearrangeTest, SpaceToDepthAgreesInBothLayouts) {
  const Tensor x = Numbered(DType::kInt32, {2, 6, 3, 5});
  const Tensor want = Rearranged(x, {2, 2, 1, 45}, [](const Ints& at) {
    return Ints{at[0], at[1] * 3 + at[3] / 15, at[2] * 3 + at[3] / 5 % 3, at[3] % 5};
  });
  const Attribute block = {"block_size", int64_t{3}};
  EXPECT_TRUE(Same(Apply("SpaceToDepth", {x}, {{block}}), want));
  EXPECT_TRUE(Same(Apply("DepthToSpace", {want}, {{block}}), x));
  const auto channels_first = [](const Tensor& t) {
    return Apply("Transpose", {t, IntVector({0, 3, 1, 2})});
  };
  EXPECT_TRUE(Same(
      Apply("SpaceToDepth", {channels_first(x)}, {{block, {"data_format", std::string("NCHW")}}}),
      channels_first(want)));
}

TEST_F(RearrangeTest, PackingAndUnpackingABandKeepsJustThatBand) {
  for (int trial = 0; trial < kTrials; ++trial) {
    const auto rows = static_cast<int32_t>(Pick(1, 7));
    const auto columns = static_cast<int32_t>(Pick(1, 7));
    const Tensor x = Numbered(DType::kInt32, {Pick(0, 3), rows, columns});
    const auto below = static_cast<int32_t>(Pick(0, rows - 1));
    const auto above = static_cast<int32_t>(Pick(0, columns - 1));
    const Tensor want = Rearranged(x, x.shape(), [&](const Ints& at) {
      return at[1] - at[2] <= below && at[2] - at[1] <= above ? at : Ints{-1, 0, 0};
    });
    const Tensor k = Vector<int32_t>({-below, above});
    const Tensor zero = Tensor::Scalar<int32_t>(0);
    const Tensor packed = Apply("MatrixDiagPartV3", {x, k, zero});
    ASSERT_TRUE(
        Same(Apply("MatrixBandPart", {x, Tensor::Scalar(below), Tensor::Scalar(above)}), want));
    ASSERT_TRUE(Same(
        Apply("MatrixDiagV3", {packed, k, Tensor::Scalar(rows), Tensor::Scalar(columns), zero}),
        want));
    ASSERT_TRUE(Same(Apply("MatrixSetDiagV3", {Apply("ZerosLike", {x}), packed, k}), want));
  }
}

TEST_F(RearrangeTest, ShortDiagonalsAreAlignedByVersion) {
  const std::vector<Tensor> operands = {MakeTensor<int32_t>({2, 2}, {1, 2, 3, 4}),
                                        Vector<int32_t>({-1, 1}), Tensor::Scalar<int32_t>(9)};
  EXPECT_TRUE(
      Same(Apply("MatrixDiagPartV2", operands), MakeTensor<int32_t>({3, 2}, {2, 9, 1, 4, 3, 9})));
  EXPECT_TRUE(
      Same(Apply("MatrixDiagPartV3", operands), MakeTensor<int32_t>({3, 2}, {9, 2, 1, 4, 3, 9})));
}

TEST_F(RearrangeTest, ReverseSequenceLeavesEachTail) {
  const Tensor x = MakeTensor<int32_t>({2, 3}, {1, 2, 3, 4, 5, 6});
  const OpTestOptions options = {{{"seq_dim", int64_t{1}}}};
  EXPECT_TRUE(Same(Apply("ReverseSequence", {x, IntVector({2, 3})}, options),
                   MakeTensor<int32_t>({2, 3}, {2, 1, 3, 6, 5, 4})));
  EXPECT_TRUE(FailsWith(RunOp("ReverseSequence", {x, IntVector({2, 4})}, options), kInvalid,
                        "seq_lengths[1] = 4"));
}

}  // namespace
}  // namespace tenon
