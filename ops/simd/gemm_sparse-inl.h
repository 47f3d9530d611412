// Skipping the zeros of A, of which a ReLU leaves about half.
//
// Each row lists its other elements within a short range of k, and adds only those rows of B. They
// come from the L1 cache, since rows no longer share loads. The sums and their order are those of
// the dense loop, less terms that are zero.
#if defined(TENON_OPS_SIMD_GEMM_SPARSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_GEMM_SPARSE_INL_H_
#undef TENON_OPS_SIMD_GEMM_SPARSE_INL_H_
#else
#define TENON_OPS_SIMD_GEMM_SPARSE_INL_H_
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "hwy/highway.h"
#include "ops/simd/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

// A row of a panel has to fit in registers.
inline constexpr bool kCanSkipZeros = kMaxTileVectors * kLanes == kPanelColumns;

// So many rows of a panel fill two thirds of the L1 cache that such CPUs tend to have.
inline constexpr int kSparseDepth = kLanes == 16 ? 128 : 96;
inline constexpr int kSparseRows = 96;

// For each byte, the positions of its set bits, one in each byte of a little-endian word.
inline constexpr std::array<uint64_t, 256> kBitPositions = [] {
  std::array<uint64_t, 256> table = {};
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((byte >> bit & 1) != 0) table[byte] = table[byte] << 8 | bit;
    }
  }
  return table;
}();

// Where up to kSparseRows rows of A are not zero, in one segment of at most kSparseDepth elements.
class Nonzeros {
 public:
  // Returns how many there are in all.
  int64_t List(const RowsOfA& a, int64_t row_begin, int64_t row_end) {
    first_row_ = row_begin;
    int64_t total = 0;
    for (int64_t row = row_begin; row < row_end; ++row) {
      const int count = ListRow(a.Find(row, 0), a.depth, positions_[row - row_begin]);
      counts_[row - row_begin] = count;
      total += count;
    }
    return total;
  }

  int count(int64_t row) const { return counts_[row - first_row_]; }
  const uint8_t* positions(int64_t row) const { return positions_[row - first_row_]; }

 private:
  static HWY_INLINE int ListRow(const float* values, int64_t size, uint8_t* positions) {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    const hn::CappedTag<float, 8> d;
    uint8_t* next = positions;
    uint64_t base = 0;
    const auto append = [&](auto eight) HWY_ATTR {
      uint8_t zeros[8];
      hn::StoreMaskBits(d, hn::Eq(eight, hn::Zero(d)), zeros);
      const uint8_t others = ~zeros[0];
      const uint64_t found = kBitPositions[others] + base;
      std::memcpy(next, &found, sizeof found);
      next += std::popcount(others);
      base += 8 * kEachByte;
    };
    int64_t i = 0;
    for (; i + 8 <= size; i += 8) append(hn::LoadU(d, values + i));
    if (i < size) append(LoadFirst(d, values + i, size - i));
    return next - positions;
  }

  int64_t first_row_;
  int counts_[kSparseRows];
  uint8_t positions_[kSparseRows][kSparseDepth];
};

// Computes the strip's rows from `row` up to `row_end`, a multiple of kRows.
template <int kRows, int kVectors, bool kMasked>
HWY_FLATTEN void SparseTiles(Strip& strip, const Nonzeros& nonzeros, int64_t row, int64_t row_end,
                             int64_t prefetch_step) {
  const float* b = strip.b;
  const int64_t b_stride = strip.b_stride;
  for (; row < row_end; row += kRows) {
    Tile<kRows, kVectors, kMasked> tile(strip, row);
    const float* a[kRows];
    const uint8_t* positions[kRows];
    int shared = kSparseDepth;
    HWY_UNROLL(8)
    for (int r = 0; r < kRows; ++r) {
      a[r] = strip.a.Find(row + r, 0);
      positions[r] = nonzeros.positions(row + r);
      shared = std::min(shared, nonzeros.count(row + r));
    }
    const auto add = [&](int r, int i) HWY_ATTR {
      const int64_t k = positions[r][i];
      tile.AddProduct(r, a[r][k], b + k * b_stride);
    };
    const float* upcoming = strip.upcoming;
    const int64_t upcoming_step = upcoming < strip.upcoming_end ? prefetch_step : 0;
    for (int i = 0; i < shared; ++i) {
      HWY_UNROLL(8)
      for (int r = 0; r < kRows; ++r) add(r, i);
      PrefetchToL2(upcoming);
      upcoming += upcoming_step;
    }
    strip.upcoming = upcoming;
    if constexpr (kRows > 1) {
      HWY_UNROLL(8)
      for (int r = 0; r < kRows; ++r) {
        for (int i = shared; i < nonzeros.count(row + r); ++i) add(r, i);
      }
    }
    tile.Finish(strip, row);
  }
}

template <int kVectors, bool kMasked>
void SparseRows(Strip& strip, const Nonzeros& nonzeros, int64_t row, int64_t row_end) {
  constexpr int kRows = kLanes == 16 ? 2 : 1;  // For about eight sums.
  const int64_t middle = row_end - (row_end - row) % kRows;
  const int64_t step = row_end - row >= 8 ? kFloatsPerLine : 0;
  SparseTiles<kRows, kVectors, kMasked>(strip, nonzeros, row, middle, step);
  if constexpr (kRows > 1) SparseTiles<1, kVectors, kMasked>(strip, nonzeros, middle, row_end, 0);
}

// Like DensePanel, to which it leaves a narrow panel.
template <int kVectors = kMaxTileVectors>
HWY_INLINE void SparsePanel(Strip& strip, const Nonzeros& nonzeros, int columns, int64_t row,
                            int64_t row_end) {
  if constexpr (kVectors <= kMaxTileVectors / 2) {
    DensePanel(strip, columns, row, row_end);
  } else if (SetColumns(strip, columns) < kVectors) {
    SparsePanel<kVectors - 1>(strip, nonzeros, columns, row, row_end);
  } else if (strip.last_lanes < kLanes) {
    SparseRows<kVectors, true>(strip, nonzeros, row, row_end);
  } else {
    SparseRows<kVectors, false>(strip, nonzeros, row, row_end);
  }
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_GEMM_SPARSE_INL_H_
