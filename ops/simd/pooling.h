// The innermost step of pooling: one output pixel.
#ifndef TENON_OPS_SIMD_POOLING_H_
#define TENON_OPS_SIMD_POOLING_H_

#include <cstdint>

namespace tenon {

// kMax passes over NaN, as TensorFlow does. kMaxOrNan is XLA's, and is for float alone.
enum class PoolKind : uint8_t { kMax, kMaxOrNan, kAverage };

// The input pixels under one window. Steps count elements.
struct PoolBox {
  // Calls `visit` with each pixel's distance from the first.
  template <typename F>
  [[gnu::always_inline]] void ForEachPixel(const F& visit) const {
    for (int64_t z = 0; z < planes; ++z) {
      for (int64_t y = 0; y < rows; ++y) {
        for (int64_t x = 0; x < columns; ++x) visit(z * plane_step + y * row_step + x * channels);
      }
    }
  }

  int64_t channels = 0;
  int64_t planes = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t plane_step = 0;
  int64_t row_step = 0;
};

// `parameter` is where a maximum starts, or what divides a sum.
template <typename T>
using PoolKernel = void(const T* first, const PoolBox& box, T parameter, T* output);

namespace simd {

PoolKernel<float>* ChoosePoolKernel(PoolKind kind);

}  // namespace simd
}  // namespace tenon

#endif  // TENON_OPS_SIMD_POOLING_H_
