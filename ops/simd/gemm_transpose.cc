// Transposes the operands of a matrix product that come the wrong way round.
#include <algorithm>

#include "ops/simd/gemm.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/gemm_transpose.cc"
#include "hwy/foreach_target.h"
// These come after it, to be read once for each target.
#include "hwy/highway.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR
// Four floats from every fourth of `rows`.
template <class D>
HWY_INLINE hn::Vec<D> LoadQuads(D d, const float* const* rows, int64_t column) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  if constexpr (kLanes == 4) {
    return hn::LoadU(d, rows[0] + column);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, LoadQuads(half, rows + kLanes / 2, column),
                       LoadQuads(half, rows, column));
  }
}

// Needs at least four columns. The last four may overlap those before them.
void TransposeByQuads(const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                      float* to, int64_t to_stride) {
  const hn::ScalableTag<float> d;
  constexpr int64_t kLanes = hn::MaxLanes(d);
  for (int64_t row = 0; row < rows; row += kLanes) {
    const int64_t count = std::min(kLanes, rows - row);
    const float* sources[kLanes];
    for (int64_t i = 0; i < kLanes; ++i) {
      sources[i] = from + (row + std::min(i, count - 1)) * from_stride;
    }
    for (int64_t next = 0; next < columns; next += 4) {
      const int64_t column = std::min(next, columns - 4);
      const auto row0 = LoadQuads(d, sources, column);
      const auto row1 = LoadQuads(d, sources + 1, column);
      const auto row2 = LoadQuads(d, sources + 2, column);
      const auto row3 = LoadQuads(d, sources + 3, column);
      const auto left02 = hn::InterleaveLower(d, row0, row2);
      const auto left13 = hn::InterleaveLower(d, row1, row3);
      const auto right02 = hn::InterleaveUpper(d, row0, row2);
      const auto right13 = hn::InterleaveUpper(d, row1, row3);
      float* out = to + column * to_stride + row;
      StoreFirst(hn::InterleaveLower(d, left02, left13), d, out, count);
      StoreFirst(hn::InterleaveUpper(d, left02, left13), d, out + to_stride, count);
      StoreFirst(hn::InterleaveLower(d, right02, right13), d, out + 2 * to_stride, count);
      StoreFirst(hn::InterleaveUpper(d, right02, right13), d, out + 3 * to_stride, count);
    }
  }
}
#endif

void Transpose(const float* from, int64_t from_stride, int64_t rows, int64_t columns, float* to,
               int64_t to_stride) {
#if HWY_TARGET != HWY_SCALAR
  if (columns >= 4) return TransposeByQuads(from, from_stride, rows, columns, to, to_stride);
#endif
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      to[column * to_stride + row] = from[row * from_stride + column];
    }
  }
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

void TransposeFloats(const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                     float* to, int64_t to_stride) {
  TENON_SIMD_CHOOSE(Transpose)(from, from_stride, rows, columns, to, to_stride);
}

}  // namespace tenon::simd
#endif
