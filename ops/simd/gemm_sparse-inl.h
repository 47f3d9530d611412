// Skipping the zeros of A, of which a ReLU leaves about half.
//
// Tiles are low here. Each lists the k, within a short range, at which any of its rows is not zero,
// and adds only those rows of B, which come from the L1 cache. The sums and their order are those
// of the dense loop, less terms that are zero.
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
#include <span>

#include "hwy/highway.h"
#include "ops/simd/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

// A row of a panel has to fit in registers.
inline constexpr bool kCanSkipZeros = kMaxTileVectors * kLanes == kPanelColumns;

// So many rows of a panel are 24 KB, and stay in the L1 cache from one tile to the next. A lone
// tile has no next one, and goes as deep as a byte can count.
inline constexpr int kSparseDepth = 96;
inline constexpr int kLoneTileDepth = 256;
inline constexpr int kSparseRows = 96;

// One row skips the most, but has to load a weight for each product, and with AVX-512 loads cannot
// keep up. Two rows make eight sums there.
inline constexpr int kSparseTileRows = kLanes == 16 ? 2 : 1;
static_assert(kSparseTileRows <= 2, "SparseRows leaves at most one row over");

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

// The lists of up to kSparseRows rows of A, in a range within one segment.
class Nonzeros {
 public:
  // Returns whether they are short enough to beat the dense loop.
  bool List(const RowsOfA& a, int64_t row_begin, int64_t row_end) {
    int64_t tiles = 0;
    size_t total = starts_[0] = 0;
    for (int64_t row = row_begin; row < row_end; row += kSparseTileRows) {
      const float* rows[kSparseTileRows];
      for (int r = 0; r < kSparseTileRows; ++r) rows[r] = a.Find(std::min(row + r, row_end - 1), 0);
      total += ListTile(rows, a.depth, positions_ + total);
      starts_[++tiles] = total;
    }
    const int64_t break_even_percent = tiles == 1 ? 90 : kSparseTileRows == 1 ? 65 : 78;
    return 100 * static_cast<int64_t>(total) < break_even_percent * tiles * a.depth;
  }

  std::span<const uint8_t> OfTile(int64_t tile) const {
    return {positions_ + starts_[tile], positions_ + starts_[tile + 1]};
  }

 private:
  static constexpr int kMaxTiles = kSparseRows / kSparseTileRows;

  static HWY_INLINE size_t ListTile(const float* const* rows, int64_t size, uint8_t* positions) {
    constexpr uint64_t kEachByte = 0x0101010101010101;
    const hn::CappedTag<float, 8> d;
    uint8_t* next = positions;
    uint64_t base = 0;
    const auto append = [&](int64_t i, const auto& load) HWY_ATTR {
      auto any = load(rows[0] + i);
      for (int r = 1; r < kSparseTileRows; ++r) any = hn::Or(any, load(rows[r] + i));
      uint8_t zeros[8];
      hn::StoreMaskBits(d, hn::Eq(any, hn::Zero(d)), zeros);
      const uint8_t others = ~zeros[0];
      const uint64_t found = kBitPositions[others] + base;
      std::memcpy(next, &found, sizeof found);
      next += std::popcount(others);
      base += 8 * kEachByte;
    };
    int64_t i = 0;
    for (; i + 8 <= size; i += 8)
      append(i, [&](const float* p) HWY_ATTR { return hn::LoadU(d, p); });
    if (i < size) append(i, [&](const float* p) HWY_ATTR { return LoadFirst(d, p, size - i); });
    return next - positions;
  }

  size_t starts_[kMaxTiles + 1];
  uint8_t positions_[kMaxTiles * kSparseDepth];
};

template <int kRows, int kVectors, bool kMasked>
HWY_INLINE void SparseTile(Strip& strip, std::span<const uint8_t> positions, int64_t row) {
  const float* b = strip.b;
  const int64_t b_stride = strip.b_stride;
  const float* upcoming = strip.upcoming;
  const int64_t upcoming_step = upcoming < strip.upcoming_end ? kFloatsPerLine / 4 : 0;
  const int64_t upcoming_half = strip.upcoming_half;
  const float* a[kRows];
  for (int r = 0; r < kRows; ++r) a[r] = strip.a.Find(row + r, 0);
  Tile<kRows, kVectors, kMasked> tile;
  tile.Start(strip, row);
  if (strip.start == nullptr) tile.PrefetchResult(strip, row);
  for (const int64_t k : positions) {
    tile.AddProducts(a, k, b + k * b_stride, strip.last_lanes);
    PrefetchToL2(upcoming);
    PrefetchToL2(upcoming + upcoming_half);
    upcoming += upcoming_step;
  }
  strip.upcoming = upcoming;
  tile.Finish(strip, row);
}

template <int kVectors, bool kMasked>
HWY_FLATTEN void SparseRows(Strip& strip, const Nonzeros& nonzeros, int64_t row, int64_t row_end) {
  int64_t tile = 0;
  for (; row + kSparseTileRows <= row_end; row += kSparseTileRows) {
    SparseTile<kSparseTileRows, kVectors, kMasked>(strip, nonzeros.OfTile(tile++), row);
  }
  if (kSparseTileRows > 1 && row < row_end) {
    SparseTile<1, kVectors, kMasked>(strip, nonzeros.OfTile(tile), row);
  }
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
