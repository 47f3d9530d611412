#include "ops/engines/fft.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numbers>
#include <utility>

#include "ops/engines/pacer.h"
#include "ops/engines/quad.h"

namespace tenon {
namespace {

template <typename T>
std::complex<T> RootOfUnity(int64_t power, int64_t order) {
  const double turns = static_cast<double>(power) / static_cast<double>(order);
  return std::complex<T>(std::polar(1.0, -2 * std::numbers::pi * turns));
}

// The first `count` powers.
template <typename T>
std::vector<std::complex<T>> RootsOfUnity(int64_t count, int64_t order) {
  std::vector<std::complex<T>> roots(count);
  for (int64_t i = 0; i < count; ++i) {
    roots[i] = 2 * i > order ? std::conj(roots[order - i]) : RootOfUnity<T>(i, order);
  }
  return roots;
}

// Without the care for infinities that makes operator* a call.
template <typename T>
std::complex<T> Times(std::complex<T> a, std::complex<T> b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// Appends the radices that divide `length`, and gives the factor that is left.
int64_t Factor(int64_t length, std::vector<int>& radices) {
  for (; length % 4 == 0; length /= 4) radices.push_back(4);
  for (int radix = 2; radix <= FftPass<float>::kMaxRadix; ++radix) {
    for (; length % radix == 0; length /= radix) radices.push_back(radix);
  }
  return length;
}

template <typename T>
void MultiplyPoints(Planes<T> data, const std::vector<std::complex<T>>& factors, int64_t lines) {
  int64_t at = 0;
  for (const std::complex<T> factor : factors) {
    for (int64_t l = 0; l < lines; ++l, ++at) data.Set(at, Times(data[at], factor));
  }
}

// Calls `visit(point, line)` in tiles, since neighbours in the planes lie far apart in the tensor.
template <typename Visit>
void ForEachPoint(int64_t points, int64_t lines, const Visit& visit) {
  constexpr int64_t kTile = 32;
  for (int64_t first = 0; first < points; first += kTile) {
    for (int64_t l = 0; l < lines; ++l) {
      for (int64_t k = first; k < std::min(first + kTile, points); ++k) visit(k, l);
    }
  }
}

// Element j of `from[i]`, times `scale`, becomes element i of `to[j]`.
template <typename T>
[[gnu::always_inline]] inline void TransposeQuad(std::array<const T*, 4> from, T scale,
                                                 std::array<T*, 4> to) {
  using Quad [[gnu::vector_size(4 * sizeof(T))]] = T;
  Quad in[4];
  for (int i = 0; i < 4; ++i) std::memcpy(&in[i], from[i], sizeof(Quad));
  TransposeQuads(in);
  for (int i = 0; i < 4; ++i) {
    in[i] *= scale;
    std::memcpy(to[i], &in[i], sizeof(Quad));
  }
}

// Moves `lines` of adjacent points, `step` points apart, into the planes or (times `scale`) out.
template <bool kIntoPlanes, typename T, typename Part>
void MoveLines(Part* parts, int64_t step, int64_t points, int64_t lines, Planes<T> planes,
               T scale = 1) {
  const auto move_point = [=](int64_t k, int64_t l) {
    Part* point = parts + 2 * (l * step + k);
    if constexpr (kIntoPlanes) {
      planes.Set(k * lines + l, {point[0], point[1]});
    } else {
      point[0] = planes.real[k * lines + l] * scale;
      point[1] = planes.imag[k * lines + l] * scale;
    }
  };
  int64_t l = 0;
  for (; l + 4 <= lines; l += 4) {
    for (int64_t k = 0; k + 2 <= points; k += 2) {
      Part* first = parts + 2 * (l * step + k);
      T* real = planes.real + k * lines + l;
      T* imag = planes.imag + k * lines + l;
      if constexpr (kIntoPlanes) {
        TransposeQuad<T>({first, first + 2 * step, first + 4 * step, first + 6 * step}, 1,
                         {real, imag, real + lines, imag + lines});
      } else {
        TransposeQuad<T>({real, imag, real + lines, imag + lines}, scale,
                         {first, first + 2 * step, first + 4 * step, first + 6 * step});
      }
    }
    for (int64_t i = 0; i < 4 && points % 2 != 0; ++i) move_point(points - 1, l + i);
  }
  for (; l < lines; ++l) {
    for (int64_t k = 0; k < points; ++k) move_point(k, l);
  }
}

// Bins k and half - k of a real line both come from the spectra of its even and its odd points at
// k. This goes in place from those to the bins, or back.
template <bool kInverse, typename T>
void MixOpposites(Planes<T> planes, int64_t half, int64_t lines, const std::complex<T>* roots) {
  using Complex = std::complex<T>;
  constexpr T kScale = kInverse ? 1 : 0.5;
  for (int64_t l = 0; l < lines; ++l) {
    const T a = planes.real[l];
    const T b = kInverse ? planes.real[half * lines + l] : planes.imag[l];
    planes.Set(l, {a + b, kInverse ? a - b : 0});
    planes.Set(half * lines + l, a - b);
  }
  if (half % 2 == 0) {
    for (int64_t at = half / 2 * lines; at < (half / 2 + 1) * lines; ++at) {
      planes.Set(at, std::conj(planes[at]) * (2 * kScale));
    }
  }
  const auto mix = [lines](Complex turn, T* __restrict low_real, T* __restrict low_imag,
                           T* __restrict high_real, T* __restrict high_imag) {
    for (int64_t l = 0; l < lines; ++l) {
      const T even_real = (low_real[l] + high_real[l]) * kScale;
      const T even_imag = (low_imag[l] - high_imag[l]) * kScale;
      const T real = low_real[l] - high_real[l];
      const T imag = low_imag[l] + high_imag[l];
      const T odd_real = real * turn.real() - imag * turn.imag();
      const T odd_imag = real * turn.imag() + imag * turn.real();
      low_real[l] = even_real + odd_real;
      low_imag[l] = even_imag + odd_imag;
      high_real[l] = even_real - odd_real;
      high_imag[l] = odd_imag - even_imag;
    }
  };
  for (int64_t k = 1; 2 * k < half; ++k) {
    const Complex turn(roots[k].imag() * kScale, roots[k].real() * (kInverse ? kScale : -kScale));
    mix(turn, planes.real + k * lines, planes.imag + k * lines, planes.real + (half - k) * lines,
        planes.imag + (half - k) * lines);
  }
}

}  // namespace

template <typename T>
ComplexFft<T>::ComplexFft(int64_t length) : length_(length), padded_(length) {
  if (Factor(length, radices_) > 1) {
    padded_ = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
    radices_.clear();
    Factor(padded_, radices_);
  }
  roots_ = RootsOfUnity<T>(padded_, padded_);
  if (padded_ == length) return;

  std::vector<T> work(work_per_line());
  Planes<T> data = InputIn(work.data(), 1);
  Planes<T> spare = InputIn(work.data() + 2 * plane_length(), 1);
  for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
    chirp_.push_back(RootOfUnity<T>(square, 2 * length));
    data.Set(k, std::conj(chirp_[k]));
    data.Set((padded_ - k) % padded_, std::conj(chirp_[k]));
  }
  RunPasses(nullptr, data, spare, 1);
  for (int64_t k = 0; k < padded_; ++k)
    chirp_spectrum_.push_back(data[k] / static_cast<T>(padded_));
}

template <typename T>
void ComplexFft<T>::RunPasses(Pacer* pacer, Planes<T>& data, Planes<T>& spare,
                              int64_t lines) const {
  int64_t splits = 1;
  for (const int radix : radices_) {
    if (pacer != nullptr) pacer->Spend(padded_ * lines, 0.2 * radix);
    kernel_({radix, padded_ / splits / radix, lines * splits, roots_.data(), splits}, data, spare);
    splits *= radix;
    std::swap(data, spare);
  }
}

template <typename T>
Planes<T> ComplexFft<T>::Transform(Pacer& pacer, T* work, int64_t lines, bool inverse) const {
  Planes<T> data = InputIn(work, lines);
  Planes<T> spare = InputIn(work + 2 * plane_length() * lines, lines);
  if (inverse) data = data.Swapped();
  if (padded_ == length_) {
    RunPasses(&pacer, data, spare, lines);
  } else {
    // The transform is a convolution with a chirp, which transforms of any longer length can do.
    MultiplyPoints(data, chirp_, lines);
    for (T* plane : {data.real, data.imag}) {
      std::fill(plane + length_ * lines, plane + padded_ * lines, T{0});
    }
    RunPasses(&pacer, data, spare, lines);
    MultiplyPoints(data, chirp_spectrum_, lines);
    data = data.Swapped();
    RunPasses(&pacer, data, spare, lines);
    data = data.Swapped();
    MultiplyPoints(data, chirp_, lines);
  }
  return inverse ? data.Swapped() : data;
}

template <typename T>
void ComplexFft<T>::Run(Pacer& pacer, const Complex* in, Complex* out, int64_t lines,
                        int64_t line_step, int64_t point_step, bool inverse, T* work) const {
  const Planes<T> input = InputIn(work, lines);
  const T scale = inverse ? 1 / static_cast<T>(length_) : 1;
  if (point_step == 1) {
    MoveLines<true>(reinterpret_cast<const T*>(in), line_step, length_, lines, input);
    MoveLines<false>(reinterpret_cast<T*>(out), line_step, length_, lines,
                     Transform(pacer, work, lines, inverse), scale);
    return;
  }
  for (int64_t k = 0; k < length_; ++k) {
    for (int64_t l = 0; l < lines; ++l) input.Set(k * lines + l, in[k * point_step + l]);
  }
  const Planes<T> result = Transform(pacer, work, lines, inverse);
  for (int64_t k = 0; k < length_; ++k) {
    for (int64_t l = 0; l < lines; ++l) out[k * point_step + l] = result[k * lines + l] * scale;
  }
}

template <typename T>
RealFft<T>::RealFft(int64_t length)
    : length_(length),
      core_(length % 2 == 0 ? length / 2 : length),
      roots_(RootsOfUnity<T>(length % 2 == 0 ? length / 4 + 1 : 0, length)) {}

template <typename T>
void RealFft<T>::Forward(Pacer& pacer, const T* in, Complex* out, int64_t lines, T* work) const {
  const int64_t n = length_;
  const int64_t half = n / 2;
  const Planes<T> input = core_.InputIn(work, lines);
  if (n % 2 != 0) {
    ForEachPoint(n, lines, [=](int64_t k, int64_t l) { input.Set(k * lines + l, in[l * n + k]); });
    const Planes<T> result = core_.Transform(pacer, work, lines, false);
    ForEachPoint(half + 1, lines,
                 [=](int64_t k, int64_t l) { out[l * (half + 1) + k] = result[k * lines + l]; });
    return;
  }
  MoveLines<true>(in, half, half, lines, input);
  const Planes<T> result = core_.Transform(pacer, work, lines, false);
  MixOpposites<false>(result, half, lines, roots_.data());
  MoveLines<false>(reinterpret_cast<T*>(out), half + 1, half + 1, lines, result);
}

template <typename T>
void RealFft<T>::Inverse(Pacer& pacer, const Complex* in, T* out, int64_t lines, T* work) const {
  const int64_t n = length_;
  const int64_t half = n / 2;
  const T scale = 1 / static_cast<T>(n);
  const Planes<T> input = core_.InputIn(work, lines);
  if (n % 2 != 0) {
    ForEachPoint(n, lines, [=](int64_t k, int64_t l) {
      const Complex* line = in + l * (half + 1);
      input.Set(k * lines + l, k == 0 ? line[0].real() : k <= half ? line[k] : conj(line[n - k]));
    });
    const T* result = core_.Transform(pacer, work, lines, true).real;
    ForEachPoint(n, lines,
                 [=](int64_t k, int64_t l) { out[l * n + k] = result[k * lines + l] * scale; });
    return;
  }
  MoveLines<true>(reinterpret_cast<const T*>(in), half + 1, half + 1, lines, input);
  MixOpposites<true>(input, half, lines, roots_.data());
  MoveLines<false>(out, half, half, lines, core_.Transform(pacer, work, lines, true), scale);
}

template class ComplexFft<float>;
template class ComplexFft<double>;
template class RealFft<float>;
template class RealFft<double>;

}  // namespace tenon
