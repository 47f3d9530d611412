// The factors that stand for LAPACK's must multiply back to their matrices.
#include <random>

#include "tests/support/testing.h"

namespace tenon {
namespace {

// Keeps `lower` diagonals below the main one and `upper` above it; -1 is all.
Tensor Band(const Tensor& x, int64_t lower, int64_t upper) {
  return Apply("MatrixBandPart", {x, Tensor::Scalar(lower), Tensor::Scalar(upper)});
}

Tensor Corner(const Tensor& x, int64_t rows, int64_t columns) {
  return Apply("Slice", {x, Vector<int64_t>({0, 0, 0}), Vector<int64_t>({-1, rows, columns})});
}

// Calls `check` on batches of real and complex matrices: wide, square and tall.
template <typename Check>
void ForRandomMatrices(const Check& check) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const int64_t most = trial < 30 ? 9 : 50;  // Larger ones are factored in blocks.
    const auto size = [&] { return std::uniform_int_distribution<int64_t>(1, most)(random); };
    const Shape shape = {3, size(), size()};
    Tensor a = RandomTensor(shape, random);
    if (trial % 2 == 1) {
      a = Apply("Complex", {a, RandomTensor(shape, random)}, {.output_types = {DType::kComplex64}});
    }
    SCOPED_TRACE(Cat(a.dtype(), shape));
    check(a, shape[1], shape[2], std::min(shape[1], shape[2]));
  }
}

TEST(HloFactorizations, LuGivesTheSwappedRows) {
  ForRandomMatrices([](const Tensor& a, int64_t rows, int64_t columns, int64_t inner) {
    const auto lu = RunOp("_HloLu", {a}, {.output_types = {a.dtype(), DType::kInt32}});
    ASSERT_OK(lu);
    const Tensor below = Band(Corner(lu->front(), rows, inner), -1, 0);
    const Tensor ones = Apply("OnesLike", {Apply("MatrixDiagPart", {below})});
    const Tensor lower = Apply("MatrixSetDiag", {below, ones});
    const Tensor upper = Band(Corner(lu->front(), inner, columns), 0, -1);
    Tensor swapped = a.Clone().value();
    const auto row_bytes = static_cast<int64_t>(columns * SizeOf(a.dtype()));
    for (int64_t step = 0; step < lu->back().num_elements(); ++step) {
      std::byte* matrix = swapped.mutable_data() + step / inner * rows * row_bytes;
      std::byte* own = matrix + step % inner * row_bytes;
      std::byte* other = matrix + lu->back().data<int32_t>()[step] * row_bytes;
      if (own != other) std::swap_ranges(own, own + row_bytes, other);
    }
    EXPECT_TRUE(Near(Apply("BatchMatMulV2", {lower, upper}), swapped, 1e-5));
  });
}

TEST(HloFactorizations, LuTakesTheLargestPivotAndAnyRank) {
  const auto lu = RunOp("_HloLu", {MakeTensor<float>({3, 3}, {1, 2, 3, 2, 4, 6, 0, 0, 0})},
                        {.output_types = {DType::kFloat32, DType::kInt32}});
  ASSERT_OK(lu);
  EXPECT_TRUE(Same(lu->front(), MakeTensor<float>({3, 3}, {2, 4, 6, 0.5F, 0, 0, 0, 0, 0})));
  EXPECT_TRUE(Same(lu->back(), Vector({1, 1, 2})));
}

TEST(HloFactorizations, ReflectorsGiveAUnitaryFactor) {
  ForRandomMatrices([](const Tensor& a, int64_t rows, int64_t columns, int64_t inner) {
    const auto qr = RunOp("_HloQr", {a}, {.output_types = {a.dtype(), a.dtype()}});
    ASSERT_OK(qr);
    const Tensor q = Apply("_HloReflect", {Corner(qr->front(), rows, inner), qr->back()});
    const Tensor r = Band(Corner(qr->front(), inner, columns), 0, -1);
    EXPECT_TRUE(Near(Apply("BatchMatMulV2", {q, r}), a, 1e-5));
    EXPECT_TRUE(Near(Apply("BatchMatMulV2", {q, q}, {.attributes = {{"adj_x", true}}}),
                     Apply("MatrixDiag", {Apply("OnesLike", {qr->back()})}), 1e-5));
  });
}

TEST(HloFactorizations, RefusesMoreTausThanReflectors) {
  EXPECT_TRUE(
      FailsWith(RunOp("_HloReflect", {MakeTensor<float>({2, 1}, {1, 2}), Vector<float>({1, 1})}),
                absl::StatusCode::kInvalidArgument, "do not fit"));
}

}  // namespace
}  // namespace tenon
