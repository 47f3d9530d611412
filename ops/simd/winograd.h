// The transforms of Winograd's convolution (see ops/engines/winograd.h), for one tile.
#ifndef TENON_OPS_SIMD_WINOGRAD_H_
#define TENON_OPS_SIMD_WINOGRAD_H_

#include <cstdint>

#include "ops/engines/activation.h"

namespace tenon::simd {

// Tiles of 4 evaluate at 0, ±kNear, ±kFar and infinity. These round less than the usual 1 and 2,
// and their powers are exact. Tiles of 2 evaluate at 0, ±1 and infinity.
inline constexpr float kWinogradNear = 0.625f;
inline constexpr float kWinogradFar = 1.5f;

// Where one tile's outputs go, for some of the filters.
struct WinogradTarget {
  int64_t rows;  // Of the tile, as far as it lies within the image.
  int64_t columns;
  int64_t filters;
  int64_t row_stride;
  int64_t pixel_stride;
  const float* bias;
  const float* residual;  // Or null.
  float* output;
  Activation activation;
};

struct WinogradKernels {
  // From the pixels under a tile, row by row, to as many points that lie `stride` floats apart.
  void (*transform_input)(const float* const* pixels, int64_t channels, float* points,
                          int64_t stride);
  // From points that lie kPanelColumns apart to outputs. False if a sum is not finite.
  bool (*transform_output)(const float* points, const WinogradTarget& target);
};

WinogradKernels ChooseWinogradKernels(int tile);

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_WINOGRAD_H_
