// Winograd's convolution for 3x3 filters at stride 1.
//
// The output is cut into square tiles of 2 or 4 pixels a side. The input under a tile and the
// filter are both transformed to (tile + 2)^2 points, where they only have to be multiplied: one
// matrix product for each point, with 2.25 or 4 times less arithmetic in all than the plain sum.
#ifndef TENON_OPS_ENGINES_WINOGRAD_H_
#define TENON_OPS_ENGINES_WINOGRAD_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "ops/engines/convolution.h"
#include "ops/simd/winograd.h"

namespace tenon {

inline constexpr int64_t kWinogradTaps = 3;

// The tile that makes this convolution fastest for one image, or none if the plain sum does, or if
// the method does not apply. The image's sizes may be unknown.
std::optional<int> ChooseWinogradTile(const ConvSpec& spec);

// Whether the method applies.
bool SuitsWinograd(const ConvSpec& spec);

// [panels, tile + 2, tile + 2, channels, kPanelColumns]. The last panel is padded with zeros.
Shape WinogradFilterShape(int tile, int64_t channels, int64_t filters);

// From a finite [3, 3, channels, filters] filter to that shape.
void TransformWinogradFilter(int tile, const float* filter, int64_t channels, int64_t filters,
                             float* transformed);

// A convolution of fixed sizes. Make it in Prepare, and copy it into the kernel.
//
// The transforms would spread an infinity or a NaN over its tile, so an image that gives one is
// computed again by the plain sum.
class WinogradConvolution {
 public:
  WinogradConvolution(const ConvSpec& spec, int tile, int threads);

  size_t scratch_bytes() const { return scratch_bytes_; }

  // The operands have a bias, and no residual that is also the output.
  void Run(const Parallelism& parallelism, const ConvOperands& operands, std::byte* scratch) const;

 private:
  struct Call;
  struct TilePosition {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  int64_t num_points() const { return (tile_ + 2) * (tile_ + 2); }
  TilePosition Locate(int64_t tile) const;
  Interval Block(int64_t index) const { return EvenPart(num_tiles_, num_blocks_, index); }

  void TransformInputs(const Call& call, Interval tiles, float* points) const;
  void ComputePanel(const Call& call, Interval tiles, int64_t panel, float* points) const;
  void Recompute(const Parallelism& parallelism, const Call& call, std::byte* scratch) const;

  ConvSpec spec_;
  int tile_;
  int64_t tiles_across_;
  int64_t tiles_in_image_;
  int64_t num_tiles_;
  int64_t panels_;
  int64_t num_blocks_;
  Gemm gemm_;
  simd::WinogradKernels kernels_;
  Convolution plain_;  // For one image.

  // Of the scratch, in floats.
  int64_t point_stride_;     // From one point's transformed inputs to the next one's.
  int64_t products_offset_;  // From the transformed inputs to one panel's products.
  int64_t worker_floats_;
  int threads_;
  size_t header_bytes_;
  size_t scratch_bytes_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_WINOGRAD_H_
