#include "ops/simd/winograd.h"

#include "ops/engines/gemm.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/winograd.cc"
#include "hwy/foreach_target.h"
// These come after it, to be read once for each target.
#include "hwy/highway.h"
#include "ops/simd/activation-inl.h"
#include "ops/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using D = hn::ScalableTag<float>;
using Vector = hn::Vec<D>;

constexpr float kA = kWinogradNear;
constexpr float kB = kWinogradFar;

// factor * x + y
HWY_INLINE Vector Axpy(float factor, Vector x, Vector y) {
  return hn::MulAdd(hn::Set(D(), factor), x, y);
}

// The input transform along one axis.
HWY_INLINE void Spread(const Vector (&x)[4], Vector (&point)[4]) {
  point[0] = hn::Sub(x[2], x[0]);
  point[1] = hn::Add(x[2], x[1]);
  point[2] = hn::Sub(x[2], x[1]);
  point[3] = hn::Sub(x[3], x[1]);
}
HWY_INLINE void Spread(const Vector (&x)[6], Vector (&point)[6]) {
  const Vector near_even = Axpy(-kB * kB, x[2], x[4]);
  const Vector near_odd = Axpy(-kB * kB, x[1], x[3]);
  const Vector far_even = Axpy(-kA * kA, x[2], x[4]);
  const Vector far_odd = Axpy(-kA * kA, x[1], x[3]);
  point[0] = Axpy(-kA * kA, Axpy(-kB * kB, x[0], x[2]), near_even);
  point[1] = Axpy(kA, near_odd, near_even);
  point[2] = Axpy(-kA, near_odd, near_even);
  point[3] = Axpy(kB, far_odd, far_even);
  point[4] = Axpy(-kB, far_odd, far_even);
  point[5] = Axpy(-kA * kA, near_odd, Axpy(-kB * kB, x[3], x[5]));
}

// The output transform along one axis.
HWY_INLINE void Gather(const Vector (&point)[4], Vector (&y)[2]) {
  y[0] = hn::Add(hn::Add(point[1], point[2]), point[0]);
  y[1] = hn::Add(hn::Sub(point[1], point[2]), point[3]);
}
HWY_INLINE void Gather(const Vector (&point)[6], Vector (&y)[4]) {
  const Vector near_even = hn::Add(point[1], point[2]);
  const Vector near_odd = hn::Sub(point[1], point[2]);
  const Vector far_even = hn::Add(point[3], point[4]);
  const Vector far_odd = hn::Sub(point[3], point[4]);
  y[0] = hn::Add(hn::Add(near_even, far_even), point[0]);
  y[1] = Axpy(kA, near_odd, hn::Mul(hn::Set(D(), kB), far_odd));
  y[2] = Axpy(kA * kA, near_even, hn::Mul(hn::Set(D(), kB * kB), far_even));
  y[3] = Axpy(kA * kA * kA, near_odd, Axpy(kB * kB * kB, far_odd, point[5]));
}

// Applies `transform` down the columns of a square that `load(y, x)` reads, then along the rows,
// and hands each result to `store(y, x, value)`.
template <int kFrom, int kTo, typename Load, typename Store>
HWY_INLINE void TransformSquare(void (&transform)(const Vector (&)[kFrom], Vector (&)[kTo]),
                                const Load& load, const Store& store) {
  Vector rows[kTo][kFrom];
  Vector line[kFrom];
  Vector result[kTo];
  HWY_UNROLL(8)
  for (int x = 0; x < kFrom; ++x) {
    HWY_UNROLL(8)
    for (int y = 0; y < kFrom; ++y) line[y] = load(y, x);
    transform(line, result);
    HWY_UNROLL(8)
    for (int y = 0; y < kTo; ++y) rows[y][x] = result[y];
  }
  HWY_UNROLL(8)
  for (int y = 0; y < kTo; ++y) {
    transform(rows[y], result);
    HWY_UNROLL(8)
    for (int x = 0; x < kTo; ++x) store(y, x, result[x]);
  }
}

template <int kTile>
HWY_FLATTEN void TransformInput(const float* const* pixels, int64_t channels, float* points,
                                int64_t stride) {
  constexpr int kSide = kTile + 2;
  ForEachVector(channels, [&](auto lanes, int64_t c) HWY_ATTR {
    float* point = points + c;
    TransformSquare<kSide, kSide>(
        Spread, [&](int y, int x) HWY_ATTR { return lanes.Load(pixels[y * kSide + x] + c); },
        [&](int, int, Vector value) HWY_ATTR {
          lanes.Store(value, point);
          point += stride;
        });
  });
}

template <int kTile>
HWY_FLATTEN bool TransformOutput(const float* points, const WinogradTarget& where) {
  constexpr int kSide = kTile + 2;
  const D d;
  const WinogradTarget target = where;  // A copy, which no store can change.
  const SplitActivation activation(target.activation);
  Vector poison = hn::Zero(d);  // Becomes NaN if a sum is not finite.
  ForEachVector(target.filters, [&](auto lanes, int64_t c) HWY_ATTR {
    const Vector bias = lanes.Load(target.bias + c);
    Vector total = hn::Zero(d);
    TransformSquare<kSide, kTile>(
        Gather,
        [&](int y, int x)
            HWY_ATTR { return lanes.Load(points + (y * kSide + x) * kPanelColumns + c); },
        [&](int y, int x, Vector sum) HWY_ATTR {
          if (y >= target.rows || x >= target.columns) return;
          total = hn::Add(total, sum);
          const int64_t offset = y * target.row_stride + x * target.pixel_stride + c;
          if (target.residual != nullptr) sum = hn::Add(sum, lanes.Load(target.residual + offset));
          lanes.Store(activation.Apply(d, hn::Add(sum, bias)), target.output + offset);
        });
    poison = Axpy(0, total, poison);
  });
  for (int64_t y = 0; y < target.rows; ++y) {
    activation.Finish(target.output + y * target.row_stride, target.columns, target.filters,
                      target.pixel_stride);
  }
  return hn::AllFalse(d, hn::IsNaN(poison));
}

WinogradKernels WinogradKernelsFor(int tile) {
  if (tile == 2) return {TransformInput<2>, TransformOutput<2>};
  return {TransformInput<4>, TransformOutput<4>};
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

WinogradKernels ChooseWinogradKernels(int tile) {
  return TENON_SIMD_CHOOSE(WinogradKernelsFor)(tile);
}

}  // namespace tenon::simd
#endif
