// Fourier transforms of any length in O(n log n), for float and double. Several lines are
// transformed side by side, one in each vector lane. Eigen's FFT does one line at a time, is
// quadratic in a prime length, and cannot be shared between threads.
#ifndef TENON_OPS_ENGINES_FFT_H_
#define TENON_OPS_ENGINES_FFT_H_

#include <complex>
#include <cstdint>
#include <vector>

#include "ops/engines/pacer.h"
#include "ops/simd/fft.h"

namespace tenon {

// Immutable. Inverse transforms divide by the length.
template <typename T>
class ComplexFft {
 public:
  using Complex = std::complex<T>;

  explicit ComplexFft(int64_t length);

  int64_t length() const { return length_; }
  // The most lines to take at once, and the elements of `work` that each of them needs.
  int64_t max_lines() const { return padded_ <= kLongestInCache ? 16 : 4; }
  int64_t work_per_line() const { return 4 * plane_length(); }
  double nanos_per_line() const { return 3 * static_cast<double>(padded_); }

  // Point k of line l is at `l * line_step + k * point_step`, and one step is 1. `out` may be `in`.
  void Run(Pacer& pacer, const Complex* in, Complex* out, int64_t lines, int64_t line_step,
           int64_t point_step, bool inverse, T* work) const;

  // The steps of Run: put point k of line l at `k * lines + l` of the input, and transform it.
  // The result is laid out likewise, and not divided.
  Planes<T> InputIn(T* work, int64_t lines) const { return {work, work + plane_length() * lines}; }
  Planes<T> Transform(Pacer& pacer, T* work, int64_t lines, bool inverse) const;

 private:
  static constexpr int64_t kLongestInCache = 4096;

  // The extra points keep planes whose length is a power of two out of each other's cache sets,
  // and hold a real transform's last bin.
  int64_t plane_length() const { return padded_ + 3; }

  // Leaves the result in `data`, which it may swap with `spare`. Prepare has no pacer.
  void RunPasses(Pacer* pacer, Planes<T>& data, Planes<T>& spare, int64_t lines) const;

  int64_t length_;
  int64_t padded_;  // Longer if the length has a large prime factor.
  std::vector<int> radices_;
  std::vector<Complex> roots_;
  std::vector<Complex> chirp_;  // For Bluestein's algorithm, if it is padded.
  std::vector<Complex> chirp_spectrum_;
  FftKernel<T>* kernel_ = simd::ChooseFftKernel<T>();
};

// Between dense lines of `length` reals and of `length / 2 + 1` bins.
template <typename T>
class RealFft {
 public:
  using Complex = std::complex<T>;

  explicit RealFft(int64_t length);

  int64_t length() const { return length_; }
  int64_t bins() const { return length_ / 2 + 1; }
  const ComplexFft<T>& core() const { return core_; }

  void Forward(Pacer& pacer, const T* in, Complex* out, int64_t lines, T* work) const;
  void Inverse(Pacer& pacer, const Complex* in, T* out, int64_t lines, T* work) const;

 private:
  int64_t length_;
  ComplexFft<T> core_;  // An even length takes pairs of reals as complex numbers.
  std::vector<Complex> roots_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_FFT_H_
