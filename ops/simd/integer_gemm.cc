#include "ops/simd/integer_gemm.h"

#include <algorithm>
#include <cstring>

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/integer_gemm.cc"
#include "hwy/foreach_target.h"
// This comes after it, to be read once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Emulated vectors are slower than what the compiler makes of plain loops.
constexpr bool kHasVectors = HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128;
constexpr int64_t kPanel = kIntegerPanelColumns;
constexpr int kTileRows = 6;
constexpr int kTilePanels = HWY_TARGET == HWY_AVX3 ? 4 : 1;  // As many as the registers hold.

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

template <int kRows, int kPanels>
void MultiplyTile(const IntegerBlock& tile) {
  static_assert(kPanels == 1);
  for (int row = 0; row < kRows; ++row) {
    const int16_t* a = tile.a + row * tile.a_stride;
    uint32_t sums[kPanel] = {};
    int64_t i = 0;
    for (; i + 1 < tile.k; i += 2) {
      const int8_t* b = tile.b + i * kPanel;
      for (int j = 0; j < kPanel; ++j) sums[j] += a[i] * b[2 * j] + a[i + 1] * b[2 * j + 1];
    }
    for (int j = 0; i < tile.k && j < kPanel; ++j) sums[j] += a[i] * tile.b[i * kPanel + j];
    std::copy_n(sums, std::min(kPanel, tile.columns), tile.c + row * tile.c_stride);
  }
}

#else

// Pairs of 16-bit factors give 32-bit sums. The 8-bit form of that instruction would saturate.
template <int kRows, int kPanels>
void MultiplyTile(const IntegerBlock& tile) {
  using D = hn::ScalableTag<int32_t>;
  const D d;
  const hn::Repartition<int16_t, D> d16;
  const hn::Rebind<int8_t, decltype(d16)> d_pairs;
  const hn::Rebind<int8_t, D> d_singles;
  constexpr int64_t kLanes = hn::MaxLanes(D());
  constexpr int kVectors = kPanels * kPanel / kLanes;
  const int64_t k = tile.k;
  const auto panel_of = [&](int vector) { return tile.b + vector * kLanes / kPanel * kPanel * k; };

  hn::Vec<D> sums[kRows][kVectors];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      sums[row][v] = hn::Zero(d);
      if (k % 2 == 0) continue;
      const int8_t* last = panel_of(v) + (k - 1) * kPanel + v * kLanes % kPanel;
      sums[row][v] = hn::Mul(hn::PromoteTo(d, hn::LoadU(d_singles, last)),
                             hn::Set(d, tile.a[row * tile.a_stride + k - 1]));
    }
  }
  HWY_UNROLL(1)
  for (int64_t i = 0; i + 1 < k; i += 2) {
    hn::Vec<decltype(d16)> b[kVectors];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) {
      const int8_t* pairs = panel_of(v) + i * kPanel + 2 * (v * kLanes % kPanel);
      b[v] = hn::PromoteTo(d16, hn::LoadU(d_pairs, pairs));
    }
    HWY_UNROLL(8)
    for (int row = 0; row < kRows; ++row) {
      int32_t pair = 0;
      std::memcpy(&pair, tile.a + row * tile.a_stride + i, sizeof pair);
      const auto a = hn::BitCast(d16, hn::Set(d, pair));
      HWY_UNROLL(4)
      for (int v = 0; v < kVectors; ++v) {
        auto rest = hn::Zero(d);
        const auto some = hn::ReorderWidenMulAccumulate(d, a, b[v], hn::Zero(d), rest);
        sums[row][v] = hn::Add(sums[row][v], hn::RearrangeToOddPlusEven(some, rest));
      }
    }
  }
  const bool is_whole = tile.columns >= kPanels * kPanel;
  int32_t staged[kRows][kPanels * kPanel];
  HWY_UNROLL(8)
  for (int row = 0; row < kRows; ++row) {
    int32_t* to = is_whole ? tile.c + row * tile.c_stride : staged[row];
    HWY_UNROLL(4)
    for (int v = 0; v < kVectors; ++v) hn::StoreU(sums[row][v], d, to + v * kLanes);
  }
  for (int row = 0; !is_whole && row < kRows; ++row) {
    std::copy_n(staged[row], tile.columns, tile.c + row * tile.c_stride);
  }
}

#endif

template <int kPanels>
void MultiplyColumns(IntegerBlock block) {
  static constexpr void (*kTiles[kTileRows])(const IntegerBlock&) = {
      MultiplyTile<1, kPanels>, MultiplyTile<2, kPanels>, MultiplyTile<3, kPanels>,
      MultiplyTile<4, kPanels>, MultiplyTile<5, kPanels>, MultiplyTile<6, kPanels>};
  for (; block.rows > kTileRows; block.rows -= kTileRows) {
    MultiplyTile<kTileRows, kPanels>(block);
    block.a += kTileRows * block.a_stride;
    block.c += kTileRows * block.c_stride;
  }
  kTiles[block.rows - 1](block);
}

void Multiply(const IntegerBlock& whole) {
  for (int64_t column = 0; column < whole.columns;) {
    IntegerBlock block = whole;
    block.columns -= column;
    block.b += column * block.k;
    block.c += column;
    const bool is_wide = block.columns > (kTilePanels - 1) * kPanel;
    is_wide ? MultiplyColumns<kTilePanels>(block) : MultiplyColumns<1>(block);
    column += (is_wide ? kTilePanels : 1) * kPanel;
  }
}

void Widen(const uint8_t* HWY_RESTRICT from, int64_t count, uint8_t flip, int16_t zero,
           int16_t* HWY_RESTRICT to) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<int16_t>((from[i] ^ flip) - zero);
}

void Narrow(const int16_t* HWY_RESTRICT from, int64_t count, int16_t offset,
            uint8_t* HWY_RESTRICT to) {
  for (int64_t i = 0; i < count; ++i) to[i] = static_cast<uint8_t>(from[i] + offset);
}

void PackPanel(const uint8_t* HWY_RESTRICT from, int64_t k, int64_t row_stride, uint8_t flip,
               int8_t* HWY_RESTRICT to) {
  int64_t i = 0;
  for (; i + 1 < k; i += 2, to += 2 * kPanel) {
    const uint8_t* row = from + i * row_stride;
    uint16_t pairs[kPanel];
    for (int j = 0; j < kPanel; ++j) {
      pairs[j] = static_cast<uint16_t>((row[j] | row[row_stride + j] << 8) ^ (flip * 0x101));
    }
    std::memcpy(to, pairs, sizeof pairs);
  }
  for (int j = 0; i < k && j < kPanel; ++j) {
    to[j] = static_cast<int8_t>(from[i * row_stride + j] ^ flip);
  }
}

// The sums of `kChannels` channels from `first` on, which stay in registers.
template <int kChannels>
HWY_INLINE void SumChannels(std::span<const IntegerTap> taps, int64_t first, uint8_t flip,
                            int32_t zero, int32_t* sums) {
  if constexpr (kHasVectors && kChannels > 1) {
    using D = hn::CappedTag<int32_t, kChannels>;
    const D d;
    const hn::Rebind<uint8_t, D> bytes;
    constexpr int kLanes = hn::MaxLanes(D());
    hn::Vec<D> totals[kChannels / kLanes];
    for (auto& total : totals) total = hn::Zero(d);
    for (const IntegerTap& tap : taps) {
      HWY_UNROLL(8)
      for (int v = 0; v < kChannels / kLanes; ++v) {
        const int64_t at = first + v * kLanes;
        const auto x =
            hn::PromoteTo(d, hn::Xor(hn::LoadU(bytes, tap.pixel + at), hn::Set(bytes, flip)));
        totals[v] = hn::Add(totals[v],
                            hn::Mul(hn::Sub(x, hn::Set(d, zero)), hn::LoadU(d, tap.weights + at)));
      }
    }
    for (int v = 0; v < kChannels / kLanes; ++v)
      hn::StoreU(totals[v], d, sums + first + v * kLanes);
  } else {
    uint32_t totals[kChannels] = {};
    for (const IntegerTap& tap : taps) {
      for (int i = 0; i < kChannels; ++i) {
        const uint32_t x = tap.pixel[first + i] ^ flip;
        totals[i] += (x - zero) * tap.weights[first + i];
      }
    }
    std::copy_n(totals, kChannels, sums + first);
  }
}

void SumTaps(std::span<const IntegerTap> taps, int64_t channels, uint8_t flip, int32_t zero,
             int32_t* sums) {
  int64_t c = 0;
  for (; c + 64 <= channels; c += 64) SumChannels<64>(taps, c, flip, zero, sums);
  for (; c + 16 <= channels; c += 16) SumChannels<16>(taps, c, flip, zero, sums);
  for (; c + 8 <= channels; c += 8) SumChannels<8>(taps, c, flip, zero, sums);
  for (; c < channels; ++c) SumChannels<1>(taps, c, flip, zero, sums);
}

IntegerKernels Kernels() { return {Multiply, Widen, Narrow, PackPanel, SumTaps}; }

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

IntegerKernels ChooseIntegerKernels() { return TENON_SIMD_CHOOSE(Kernels)(); }

}  // namespace tenon::simd
#endif
