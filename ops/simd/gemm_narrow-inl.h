// Products with few columns. One row of such a product has too few sums to keep the FMA units busy,
// so each is split into several, in the same way for any number of rows.
#if defined(TENON_OPS_SIMD_GEMM_NARROW_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_GEMM_NARROW_INL_H_
#undef TENON_OPS_SIMD_GEMM_NARROW_INL_H_
#else
#define TENON_OPS_SIMD_GEMM_NARROW_INL_H_
#endif

#include <algorithm>
#include <cstdint>

#include "hwy/highway.h"
#include "ops/simd/activation-inl.h"
#include "ops/simd/gemm.h"
#include "ops/simd/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

// The products of one element go to this many sums in turn.
inline constexpr int kSplit = kLanes == 16 ? 4 : 2;
inline constexpr int kSumRegisters = kTileRows[kFastestVectors] * kFastestVectors;
inline constexpr int kNarrowVectors = std::min(kSumRegisters / kSplit, 48 / kLanes);
inline constexpr int kNarrowColumns = kNarrowVectors * kLanes;

template <int kRows, int kVectors, bool kMasked>
HWY_INLINE void NarrowTile(const Strip& strip, int64_t row) {
  const float* a[kRows];
  HWY_UNROLL(8)
  for (int r = 0; r < kRows; ++r) a[r] = strip.a.Find(row + r, 0);
  Tile<kRows, kVectors, kMasked> parts[kSplit];
  parts[0].Start(strip, row);
  const float* b = strip.b;
  int64_t k = 0;
  while (k + kSplit <= strip.a.depth) {
    HWY_UNROLL(4)
    for (int i = 0; i < kSplit; ++i, ++k, b += strip.b_stride) {
      parts[i].AddProducts(a, k, b, strip.last_lanes);
    }
  }
  for (; k < strip.a.depth; ++k, b += strip.b_stride)
    parts[0].AddProducts(a, k, b, strip.last_lanes);
  parts[0].Add(parts[1]);
  if constexpr (kSplit == 4) {
    parts[2].Add(parts[3]);
    parts[0].Add(parts[2]);
  }
  parts[0].Finish(strip, row);
}

// All of it is inlined, since the smallest layers take less time than a few calls.
template <int kVectors, bool kMasked, bool kOneRow>
HWY_FLATTEN void NarrowRows(const GemmSpec& spec, const GemmOperands& operands, int64_t row,
                            int64_t row_end) {
  const Strip strip = {.a = {operands.a, nullptr, spec.a_stride, 0, 1, spec.k},
                       .b = operands.b,
                       .b_stride = kMasked ? spec.n : kVectors * kLanes,
                       .start = operands.residual,
                       .c = operands.c,
                       .c_stride = spec.c_stride,
                       .bias = operands.bias,
                       .activation = spec.activation,
                       .last_lanes = static_cast<int>(spec.n) - (kVectors - 1) * kLanes};
  if constexpr (kOneRow) {
    NarrowTile<1, kVectors, kMasked>(strip, row);
  } else {
    constexpr int kRows = kSumRegisters / kSplit / kVectors;
    for (; row + kRows <= row_end; row += kRows) NarrowTile<kRows, kVectors, kMasked>(strip, row);
    for (; row < row_end; ++row) NarrowRows<kVectors, kMasked, true>(spec, operands, row, row + 1);
  }
}

template <int kVectors, bool kMasked>
void MultiplyNarrow(const GemmSpec& spec, const GemmOperands& operands, const GemmBlock& block) {
  const int64_t rows = block.row_end - block.row_begin;
  if (rows == 1) {
    NarrowRows<kVectors, kMasked, true>(spec, operands, block.row_begin, block.row_end);
  } else {
    NarrowRows<kVectors, kMasked, false>(spec, operands, block.row_begin, block.row_end);
  }
  if (!TilesApply(spec.activation)) {
    ActivateRows(spec.activation, operands.c + block.row_begin * spec.c_stride, rows, spec.n,
                 spec.c_stride);
  }
}

template <int kVectors = 1>
GemmKernel* FindNarrowKernel(int64_t columns) {
  if constexpr (kVectors < kNarrowVectors) {
    if (columns > kVectors * kLanes) return FindNarrowKernel<kVectors + 1>(columns);
  }
  return columns == kVectors * kLanes ? &MultiplyNarrow<kVectors, false>
                                      : &MultiplyNarrow<kVectors, true>;
}

// With one column, the lanes go along k. Every lane of the result is the row's sum.
HWY_INLINE Vector DotProduct(const GemmSpec& spec, const GemmOperands& operands,
                             const RowsOfA& rows, int64_t row) {
  const Floats d;
  Vector even = hn::Zero(d);
  Vector odd = hn::Zero(d);
  for (int64_t segment = 0; segment < rows.segments; ++segment) {
    const float* a = rows.Find(row, segment);
    const float* b = operands.b + segment * rows.depth;
    int64_t k = 0;
    for (; k + 2 * kLanes <= rows.depth; k += 2 * kLanes) {
      even = hn::MulAdd(hn::LoadU(d, a + k), hn::LoadU(d, b + k), even);
      odd = hn::MulAdd(hn::LoadU(d, a + k + kLanes), hn::LoadU(d, b + k + kLanes), odd);
    }
    for (; k < rows.depth; k += kLanes) {
      const int64_t count = std::min<int64_t>(kLanes, rows.depth - k);
      even = hn::MulAdd(LoadFirst(d, a + k, count), LoadFirst(d, b + k, count), even);
    }
  }
  Vector sum = hn::SumOfLanes(d, hn::Add(even, odd));
  if (operands.residual != nullptr)
    sum = hn::Add(sum, hn::Set(d, operands.residual[row * spec.c_stride]));
  return operands.bias == nullptr ? sum : hn::Add(sum, hn::Set(d, *operands.bias));
}

inline void MultiplyByColumn(const GemmSpec& spec, const GemmOperands& operands,
                             const GemmBlock& block) {
  const RowsOfA a = WholeRows(spec, operands);
  const int64_t rows = block.row_end - block.row_begin;
  float* c = operands.c + block.row_begin * spec.c_stride;
  if (rows == 1) {
    *c = hn::GetLane(
        Activate(spec.activation, Floats(), DotProduct(spec, operands, a, block.row_begin)));
    return;
  }
  for (int64_t i = 0; i < rows; ++i) {
    c[i * spec.c_stride] = hn::GetLane(DotProduct(spec, operands, a, block.row_begin + i));
  }
  ActivateRows(spec.activation, c, rows, 1, spec.c_stride);
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_GEMM_NARROW_INL_H_
