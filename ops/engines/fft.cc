#include "ops/engines/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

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

// Calls `visit(point, line)` in tiles, since neighbours in the planes lie far apart in the tensor,
// unless its lines adjoin.
template <typename Visit>
void ForEachPoint(int64_t points, int64_t lines, const Visit& visit, bool lines_adjoin = false) {
  constexpr int64_t kTile = 32;
  if (lines_adjoin) {
    for (int64_t k = 0; k < points; ++k) {
      for (int64_t l = 0; l < lines; ++l) visit(k, l);
    }
    return;
  }
  for (int64_t first = 0; first < points; first += kTile) {
    for (int64_t l = 0; l < lines; ++l) {
      for (int64_t k = first; k < std::min(first + kTile, points); ++k) visit(k, l);
    }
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
  RunPasses(data, spare, 1);
  for (int64_t k = 0; k < padded_; ++k)
    chirp_spectrum_.push_back(data[k] / static_cast<T>(padded_));
}

template <typename T>
void ComplexFft<T>::RunPasses(Planes<T>& data, Planes<T>& spare, int64_t lines) const {
  int64_t splits = 1;
  for (const int radix : radices_) {
    kernel_({radix, padded_ / splits / radix, lines * splits, roots_.data(), splits}, data, spare);
    splits *= radix;
    std::swap(data, spare);
  }
}

template <typename T>
Planes<T> ComplexFft<T>::Transform(T* work, int64_t lines, bool inverse) const {
  Planes<T> data = InputIn(work, lines);
  Planes<T> spare = InputIn(work + 2 * plane_length() * lines, lines);
  if (inverse) data = data.Swapped();
  if (padded_ == length_) {
    RunPasses(data, spare, lines);
  } else {
    // The transform is a convolution with a chirp, which transforms of any longer length can do.
    MultiplyPoints(data, chirp_, lines);
    for (T* plane : {data.real, data.imag}) {
      std::fill(plane + length_ * lines, plane + padded_ * lines, T{0});
    }
    RunPasses(data, spare, lines);
    MultiplyPoints(data, chirp_spectrum_, lines);
    data = data.Swapped();
    RunPasses(data, spare, lines);
    data = data.Swapped();
    MultiplyPoints(data, chirp_, lines);
  }
  return inverse ? data.Swapped() : data;
}

template <typename T>
void ComplexFft<T>::Run(const Complex* in, Complex* out, int64_t lines, int64_t line_step,
                        int64_t point_step, bool inverse, T* work) const {
  const Planes<T> input = InputIn(work, lines);
  ForEachPoint(
      length_, lines,
      [=](int64_t k, int64_t l) { input.Set(k * lines + l, in[l * line_step + k * point_step]); },
      line_step == 1);
  const Planes<T> result = Transform(work, lines, inverse);
  const T scale = inverse ? 1 / static_cast<T>(length_) : 1;
  ForEachPoint(
      length_, lines,
      [=](int64_t k, int64_t l) {
        out[l * line_step + k * point_step] = result[k * lines + l] * scale;
      },
      line_step == 1);
}

template <typename T>
RealFft<T>::RealFft(int64_t length)
    : length_(length),
      core_(length % 2 == 0 ? length / 2 : length),
      roots_(RootsOfUnity<T>(length % 2 == 0 ? length / 4 + 1 : 0, length)) {}

template <typename T>
void RealFft<T>::Forward(const T* in, Complex* out, int64_t lines, T* work) const {
  const int64_t n = length_;
  const int64_t half = n / 2;
  const Planes<T> input = core_.InputIn(work, lines);
  if (n % 2 != 0) {
    ForEachPoint(n, lines, [=](int64_t k, int64_t l) { input.Set(k * lines + l, in[l * n + k]); });
    const Planes<T> result = core_.Transform(work, lines, false);
    ForEachPoint(half + 1, lines,
                 [=](int64_t k, int64_t l) { out[l * (half + 1) + k] = result[k * lines + l]; });
    return;
  }
  ForEachPoint(half, lines, [=](int64_t k, int64_t l) {
    input.Set(k * lines + l, {in[l * n + 2 * k], in[l * n + 2 * k + 1]});
  });
  const Planes<T> pairs = core_.Transform(work, lines, false);
  // Bins k and half - k both come from the spectra of the even and of the odd points at k.
  ForEachPoint(half / 2 + 1, lines, [=, roots = roots_.data()](int64_t k, int64_t l) {
    const Complex a = pairs[k * lines + l] * T{0.5};
    const Complex b = std::conj(pairs[(k == 0 ? 0 : half - k) * lines + l]) * T{0.5};
    const Complex odd = Times(Complex((a - b).imag(), -(a - b).real()), roots[k]);
    out[l * (half + 1) + half - k] = std::conj(a + b - odd);
    out[l * (half + 1) + k] = a + b + odd;
  });
}

template <typename T>
void RealFft<T>::Inverse(const Complex* in, T* out, int64_t lines, T* work) const {
  const int64_t n = length_;
  const int64_t half = n / 2;
  const T scale = 1 / static_cast<T>(n);
  const Planes<T> input = core_.InputIn(work, lines);
  if (n % 2 != 0) {
    ForEachPoint(n, lines, [=](int64_t k, int64_t l) {
      const Complex* line = in + l * (half + 1);
      input.Set(k * lines + l, k == 0 ? line[0].real() : k <= half ? line[k] : conj(line[n - k]));
    });
    const T* result = core_.Transform(work, lines, true).real;
    ForEachPoint(n, lines,
                 [=](int64_t k, int64_t l) { out[l * n + k] = result[k * lines + l] * scale; });
    return;
  }
  ForEachPoint(half / 2 + 1, lines, [=, roots = roots_.data()](int64_t k, int64_t l) {
    const Complex a = in[l * (half + 1) + k];
    const Complex b = std::conj(in[l * (half + 1) + half - k]);
    if (k == 0) return input.Set(l, {a.real() + b.real(), a.real() - b.real()});
    const Complex odd = Times(Complex(-(a - b).imag(), (a - b).real()), std::conj(roots[k]));
    input.Set((half - k) * lines + l, std::conj(a + b - odd));
    input.Set(k * lines + l, a + b + odd);
  });
  const Planes<T> pairs = core_.Transform(work, lines, true);
  ForEachPoint(half, lines, [=](int64_t k, int64_t l) {
    out[l * n + 2 * k] = pairs.real[k * lines + l] * scale;
    out[l * n + 2 * k + 1] = pairs.imag[k * lines + l] * scale;
  });
}

template class ComplexFft<float>;
template class ComplexFft<double>;
template class RealFft<float>;
template class RealFft<double>;

}  // namespace tenon
