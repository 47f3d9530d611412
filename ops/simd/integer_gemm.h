// The vector loops of integer products. See engines/integer_gemm.h.
#ifndef TENON_OPS_SIMD_INTEGER_GEMM_H_
#define TENON_OPS_SIMD_INTEGER_GEMM_H_

#include <cstdint>
#include <span>

namespace tenon::simd {

inline constexpr int64_t kIntegerPanelColumns = 16;

// C = A B, where B is whole panels, however few of the last one's columns count.
struct IntegerBlock {
  int64_t rows;
  int64_t k;
  int64_t columns;
  const int16_t* a;
  int64_t a_stride;
  const int8_t* b;
  int32_t* c;
  int64_t c_stride;
};

// An input pixel under a depthwise window, and its weights less their zero points.
struct IntegerTap {
  const uint8_t* pixel;
  const int32_t* weights;
};

struct IntegerKernels {
  // Each element of `from`, read as unsigned after an XOR with `flip`, less `zero`.
  using Widen = void(const uint8_t* from, int64_t count, uint8_t flip, int16_t zero, int16_t* to);
  // The low byte of each element of `from` plus `offset`.
  using Narrow = void(const int16_t* from, int64_t count, int16_t offset, uint8_t* to);
  // One whole panel of a matrix whose columns are adjacent, XORed with `flip`.
  using PackPanel = void(const uint8_t* from, int64_t k, int64_t row_stride, uint8_t flip,
                         int8_t* to);
  // For each channel, the sum over `taps` of (element - zero) * weight. Elements are read as in
  // Widen.
  using SumTaps = void(std::span<const IntegerTap> taps, int64_t channels, uint8_t flip,
                       int32_t zero, int32_t* sums);

  void (*multiply)(const IntegerBlock& block);
  Widen* widen;
  Narrow* narrow;
  PackPanel* pack_panel;
  SumTaps* sum_taps;
};

IntegerKernels ChooseIntegerKernels();

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_INTEGER_GEMM_H_
