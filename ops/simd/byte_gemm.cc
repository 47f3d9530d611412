// In intrinsics, since Highway's only target with VNNI asks for much more of the CPU.
#include "ops/simd/byte_gemm.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <algorithm>
#include <cstring>

#include "ops/simd/integer_gemm.h"
#include "ops/simd/target.h"

namespace tenon::simd {

#ifdef __x86_64__
namespace {

constexpr int64_t kPanel = kIntegerPanelColumns;  // One vector of sums.
constexpr int kTileRows = 6;
constexpr int kTilePanels = 4;

// NOLINTBEGIN(portability-simd-intrinsics)
template <int kRows, int kPanels>
[[gnu::target("avx512f,avx512bw,avx512vnni")]] void MultiplyTile(const ByteBlock& tile) {
  // Brings each column's pair from two pairs of rows together.
  const __m512i interleave =
      _mm512_set_epi16(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8, 23, 7, 22, 6,
                       21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0);
  __mmask16 columns[kPanels];
  __m512i sums[kRows][kPanels];
#pragma GCC unroll 4
  for (int p = 0; p < kPanels; ++p) {
    columns[p] = static_cast<__mmask16>((1 << std::min(kPanel, tile.columns - p * kPanel)) - 1);
    const __m512i b_sums = _mm512_maskz_loadu_epi32(columns[p], tile.b_sums + p * kPanel);
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      sums[row][p] = _mm512_mullo_epi32(b_sums, _mm512_set1_epi32(-tile.a_offsets[row]));
    }
  }
#pragma GCC unroll 1
  for (int64_t i = 0; i < tile.k; i += 4) {
    __m512i b[kPanels];
#pragma GCC unroll 4
    for (int p = 0; p < kPanels; ++p) {
      b[p] = _mm512_permutexvar_epi16(interleave,
                                      _mm512_loadu_si512(tile.b + (p * tile.k + i) * kPanel));
    }
#pragma GCC unroll 8
    for (int row = 0; row < kRows; ++row) {
      int32_t four = 0;
      std::memcpy(&four, tile.a + row * tile.a_stride + i, sizeof four);
      const __m512i a = _mm512_set1_epi32(four);
#pragma GCC unroll 4
      for (int p = 0; p < kPanels; ++p) sums[row][p] = _mm512_dpbusd_epi32(sums[row][p], a, b[p]);
    }
  }
#pragma GCC unroll 8
  for (int row = 0; row < kRows; ++row) {
#pragma GCC unroll 4
    for (int p = 0; p < kPanels; ++p) {
      _mm512_mask_storeu_epi32(tile.c + row * tile.c_stride + p * kPanel, columns[p], sums[row][p]);
    }
  }
}
// NOLINTEND(portability-simd-intrinsics)

template <int kPanels>
void MultiplyColumns(ByteBlock block) {
  static constexpr ByteKernel* kTiles[kTileRows] = {
      MultiplyTile<1, kPanels>, MultiplyTile<2, kPanels>, MultiplyTile<3, kPanels>,
      MultiplyTile<4, kPanels>, MultiplyTile<5, kPanels>, MultiplyTile<6, kPanels>};
  for (; block.rows > kTileRows; block.rows -= kTileRows) {
    MultiplyTile<kTileRows, kPanels>(block);
    block.a += kTileRows * block.a_stride;
    block.a_offsets += kTileRows;
    block.c += kTileRows * block.c_stride;
  }
  kTiles[block.rows - 1](block);
}

void Multiply(const ByteBlock& whole) {
  for (int64_t column = 0; column < whole.columns;) {
    ByteBlock block = whole;
    block.columns -= column;
    block.b += column * block.k;
    block.b_sums += column;
    block.c += column;
    const int panels = block.columns > (kTilePanels - 1) * kPanel ? kTilePanels
                       : block.columns > kPanel                   ? 2
                                                                  : 1;
    (panels == kTilePanels ? MultiplyColumns<kTilePanels>
     : panels == 2         ? MultiplyColumns<2>
                           : MultiplyColumns<1>)(block);
    column += panels * kPanel;
  }
}

}  // namespace
#endif

ByteKernel* ChooseByteKernel() {
#ifdef __x86_64__
  if (ActiveTarget() == Target::kAvx512 && __builtin_cpu_supports("avx512vnni")) return Multiply;
#endif
  return nullptr;
}

}  // namespace tenon::simd
