// A tile of a matrix product, held in registers, and the dense loop that fills it.
#if defined(TENON_OPS_SIMD_GEMM_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_GEMM_TILE_INL_H_
#undef TENON_OPS_SIMD_GEMM_TILE_INL_H_
#else
#define TENON_OPS_SIMD_GEMM_TILE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "hwy/highway.h"
#include "ops/engines/gemm.h"
#include "ops/engines/tiling.h"
#include "ops/simd/math-inl.h"
#include "runtime/prefetch.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr int kLanes = hn::MaxLanes(Floats());

// The most rows in a tile, by its width in vectors: what leaves registers for a row of B and an
// element of A. Eight sums are enough to hide the latency of two FMA units.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
inline constexpr std::array kTileRows = {0, 8, 8, 8, 6};
inline constexpr int kFastestVectors = 4;
#elif HWY_TARGET == HWY_AVX2
inline constexpr std::array kTileRows = {0, 8, 6, 4, 2, 1, 1, 1, 1};
inline constexpr int kFastestVectors = 2;
#else
inline constexpr std::array kTileRows = {0, 4, 4};
inline constexpr int kFastestVectors = 2;
#endif
inline constexpr int kMaxTileRows = kTileRows[1];
inline constexpr int kMaxTileVectors = kTileRows.size() - 1;

// With AVX-512 a mask is free, so one copy of a kernel serves whole and partial vectors.
inline constexpr bool kAlwaysMask = HWY_TARGET == HWY_AVX3;

// The rows of A, within a range of k.
struct RowsOfA {
  const float* Find(int64_t row, int64_t segment) const {
    return (table == nullptr ? first + row * stride : table[row * stride + segment]) + offset;
  }

  const float* first;
  const float* const* table;  // From the range's first segment on; null if rows are in one piece.
  int64_t stride;             // Of `table` if there is one.
  int64_t offset;             // Of the range in its segments.
  int64_t segments;
  int64_t depth;  // In each segment.
};

HWY_INLINE RowsOfA WholeRows(const GemmSpec& spec, const GemmOperands& operands) {
  if (spec.segments == 0) return {operands.a, nullptr, spec.a_stride, 0, 1, spec.k};
  return {nullptr, operands.a_segments, spec.segments, 0, spec.segments, spec.k / spec.segments};
}

// One pass over some columns of C, which adds the products of a range of k. The pointers are to the
// first of these columns.
struct Strip {
  void MoveRight(int64_t columns) {
    b += columns;
    c += columns;
    if (start != nullptr) start += columns;
    if (bias != nullptr) bias += columns;
  }

  RowsOfA a;
  const float* b;
  int64_t b_stride;
  const float* start;  // What the sums start from, laid out like C; null for zeros.
  float* c;
  int64_t c_stride;
  const float* bias;
  Activation activation;
  int last_lanes;  // The columns in the last vector.
  // The part of B that the next pass needs. Tiles fetch it bit by bit as they compute, and both of
  // its halves at once, since memory serves two streams a fifth faster than one.
  const float* upcoming;
  const float* upcoming_end;  // Of the first half.
  int64_t upcoming_half;
  int64_t upcoming_step;  // For each k of a dense tile.
};

// The others need more registers than a tile leaves, and are a second pass.
constexpr bool TilesApply(Activation activation) { return activation <= Activation::kRelu6; }

inline constexpr int kFloatsPerLine = 16;

HWY_INLINE void PrefetchToL2(const float* address) { __builtin_prefetch(address, 0, 2); }

// kRows rows of kVectors vectors of sums. If kMasked, the last vector may be partial.
template <int kRows, int kVectors, bool kMasked>
class Tile {
 public:
  HWY_INLINE Tile() {
    ForEach([&](Vector& sum, int, int) HWY_ATTR { sum = hn::Zero(Floats()); });
  }

  HWY_INLINE void Start(const Strip& strip, int64_t row) {
    if (strip.start == nullptr) return;
    const float* start = strip.start + row * strip.c_stride;
    ForEach([&](Vector& sum, int r, int v)
                HWY_ATTR { sum = Load(start + r * strip.c_stride, v, strip.last_lanes); });
  }

  // The stores would wait for their lines one after another, while sums have all the time.
  HWY_INLINE void PrefetchResult(const Strip& strip, int64_t row) {
    const float* c = strip.c + row * strip.c_stride;
    ForEach([&](Vector&, int r, int v) HWY_ATTR {
      if (v * kLanes % kFloatsPerLine == 0) PrefetchToWrite(c + r * strip.c_stride + v * kLanes);
    });
  }

  // Adds to each row its element `k` of A, times the row of B at `b`.
  HWY_INLINE void AddProducts(const float* const (&a)[kRows], int64_t k, const float* b,
                              int last_lanes) {
    Vector weights[kVectors];
    HWY_UNROLL(8)
    for (int v = 0; v < kVectors; ++v) weights[v] = Load(b, v, last_lanes);
    ForEach([&](Vector& sum, int r, int v)
                HWY_ATTR { sum = hn::MulAdd(hn::Set(Floats(), a[r][k]), weights[v], sum); });
  }

  HWY_INLINE void Add(const Tile& other) {
    ForEach([&](Vector& sum, int r, int v) HWY_ATTR { sum = hn::Add(sum, other.sums_[r][v]); });
  }

  HWY_INLINE void Finish(const Strip& strip, int64_t row) {
    const Floats d;
    const int last_lanes = strip.last_lanes;
    if (const float* bias = strip.bias) {
      ForEach([&](Vector& sum, int, int v)
                  HWY_ATTR { sum = hn::Add(sum, Load(bias, v, last_lanes)); });
    }
    if (strip.activation == Activation::kRelu) {
      ForEach([&](Vector& sum, int, int) HWY_ATTR { sum = Relu(d, sum); });
    } else if (strip.activation == Activation::kRelu6) {
      ForEach([&](Vector& sum, int, int) HWY_ATTR { sum = Relu6(d, sum); });
    }
    const int64_t stride = strip.c_stride;
    float* c = strip.c + row * stride;
    ForEach([&](Vector& sum, int r, int v) HWY_ATTR {
      if (IsPartial(v)) {
        StoreFirst(sum, d, c + r * stride + v * kLanes, last_lanes);
      } else {
        hn::StoreU(sum, d, c + r * stride + v * kLanes);
      }
    });
  }

 private:
  static constexpr bool IsPartial(int v) { return kMasked && v == kVectors - 1; }

  static HWY_INLINE Vector Load(const float* row, int v, int last_lanes) {
    return IsPartial(v) ? LoadFirst(Floats(), row + v * kLanes, last_lanes)
                        : hn::LoadU(Floats(), row + v * kLanes);
  }

  // Unrolled, so that every sum stays in its register.
  template <typename F>
  HWY_INLINE void ForEach(const F& visit) {
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      HWY_UNROLL(8)
      for (int v = 0; v < kVectors; ++v) visit(sums_[r][v], r, v);
    }
  }

  Vector sums_[kRows][kVectors];
};

// Computes the strip's rows from `row` up to `row_end`, a multiple of kRows.
template <int kRows, int kVectors, bool kMasked>
HWY_FLATTEN void DenseTiles(Strip& strip, int64_t row, int64_t row_end) {
  // With fewer rows, loads are the limit and the CPU's own prefetching does as well.
  constexpr bool kPrefetches = kRows >= 4;
  const int64_t depth = strip.a.depth;
  const int64_t b_stride = strip.b_stride;
  for (; row < row_end; row += kRows) {
    Tile<kRows, kVectors, kMasked> tile;
    tile.Start(strip, row);
    tile.PrefetchResult(strip, row);
    const float* b = strip.b;
    const float* upcoming = strip.upcoming;
    const int64_t upcoming_step = upcoming < strip.upcoming_end ? strip.upcoming_step : 0;
    const int64_t upcoming_half = strip.upcoming_half;
    for (int64_t segment = 0; segment < strip.a.segments; ++segment) {
      const float* a[kRows];
      HWY_UNROLL(8)
      for (int r = 0; r < kRows; ++r) a[r] = strip.a.Find(row + r, segment);
      for (int64_t k = 0; k < depth; ++k, b += b_stride) {
        tile.AddProducts(a, k, b, strip.last_lanes);
        if constexpr (kPrefetches) {
          PrefetchToL2(upcoming);
          PrefetchToL2(upcoming + upcoming_half);
          upcoming += upcoming_step;
        }
      }
    }
    strip.upcoming = upcoming;
    tile.Finish(strip, row);
  }
}

using DenseKernel = void (*)(Strip&, int64_t, int64_t);

template <int kRows, int kVectors, bool kMasked>
constexpr DenseKernel DenseKernelOrNull() {
  if constexpr (kRows <= kTileRows[kVectors]) {
    return &DenseTiles < kRows, kVectors, kMasked || kAlwaysMask > ;
  } else {
    return nullptr;
  }
}

template <int... kIndex>
constexpr auto ListDenseKernels(std::integer_sequence<int, kIndex...>) {
  return std::array{DenseKernelOrNull<kIndex / 2 % kMaxTileRows + 1, kIndex / 2 / kMaxTileRows + 1,
                                      kIndex % 2 == 1>()...};
}

HWY_INLINE DenseKernel FindDenseKernel(int64_t rows, int64_t vectors, bool masked) {
  static constexpr auto kKernels =
      ListDenseKernels(std::make_integer_sequence<int, kMaxTileVectors * kMaxTileRows * 2>());
  return kKernels[((vectors - 1) * kMaxTileRows + rows - 1) * 2 + (masked ? 1 : 0)];
}

// Sets the strip's width, and returns it in vectors.
HWY_INLINE int SetColumns(Strip& strip, int columns) {
  const int vectors = (columns + kLanes - 1) / kLanes;
  strip.last_lanes = columns - (vectors - 1) * kLanes;
  return vectors;
}

// Computes some rows of one panel, which `strip` starts at. It moves the strip.
HWY_INLINE void DensePanel(Strip& strip, int columns, int64_t row, int64_t row_end) {
  const int64_t rows = row_end - row;
  int widest = kMaxTileVectors;  // Few rows need wide tiles to have enough sums.
  while (widest > kFastestVectors && kTileRows[widest] < rows) widest /= 2;
  if (strip.upcoming < strip.upcoming_end) {
    // Just fast enough to finish with this panel, since bursts would hold up the tiles' own loads.
    const int64_t tiles = CeilDiv(rows, kTileRows[widest]) * CeilDiv(columns, widest * kLanes);
    strip.upcoming_step = std::min<int64_t>(CeilDiv(kPanelColumns / 2, tiles), kFloatsPerLine);
  }
  while (true) {
    const int width = std::min(columns, widest * kLanes);
    const int vectors = SetColumns(strip, width);
    const bool masked = strip.last_lanes < kLanes;
    if (rows <= kTileRows[vectors]) {
      FindDenseKernel(rows, vectors, masked)(strip, row, row_end);
    } else {
      // Tiles of nearly one height, since a low one at the end would be slow.
      const int64_t tiles = (rows + kTileRows[vectors] - 1) / kTileRows[vectors];
      const int64_t height = rows / tiles;
      const int64_t middle = row + rows % tiles * (height + 1);
      if (middle > row) FindDenseKernel(height + 1, vectors, masked)(strip, row, middle);
      FindDenseKernel(height, vectors, masked)(strip, middle, row_end);
    }
    columns -= width;
    if (columns == 0) return;
    strip.MoveRight(width);
  }
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_GEMM_TILE_INL_H_
