// One pass of a Stockham FFT, which needs no reordering and reads and writes whole vectors.
#ifndef TENON_OPS_SIMD_FFT_H_
#define TENON_OPS_SIMD_FFT_H_

#include <complex>
#include <cstdint>

namespace tenon {

// Complex numbers, with their real and imaginary parts apart.
template <typename T>
struct Planes {
  // Transforming this gives the inverse transform of the original, swapped likewise.
  Planes Swapped() const { return {imag, real}; }

  std::complex<T> operator[](int64_t i) const { return {real[i], imag[i]}; }
  void Set(int64_t i, std::complex<T> value) const {
    real[i] = value.real();
    imag[i] = value.imag();
  }

  T* real;
  T* imag;
};

// Splits each of `stride` interleaved transforms of `radix * length` points into `radix`
// transforms of `length` points.
template <typename T>
struct FftPass {
  static constexpr int kMaxRadix = 31;

  int radix;  // 2, 4 or odd.
  int64_t length;
  int64_t stride;
  const std::complex<T>* roots;  // The powers of exp(-2 pi i / (radix * length)),
  int64_t root_step;             // this far apart.
};

template <typename T>
using FftKernel = void(const FftPass<T>& pass, Planes<T> from, Planes<T> to);

namespace simd {

template <typename T>
FftKernel<T>* ChooseFftKernel();

}  // namespace simd
}  // namespace tenon

#endif  // TENON_OPS_SIMD_FFT_H_
