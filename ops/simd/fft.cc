#include "ops/simd/fft.h"

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/fft.cc"
#include "hwy/foreach_target.h"
// This comes after it, to be read once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename D>
struct ComplexVector {
  HWY_INLINE ComplexVector operator+(ComplexVector other) const {
    return {hn::Add(real, other.real), hn::Add(imag, other.imag)};
  }
  HWY_INLINE ComplexVector operator-(ComplexVector other) const {
    return {hn::Sub(real, other.real), hn::Sub(imag, other.imag)};
  }
  HWY_INLINE ComplexVector TimesMinusI() const { return {imag, hn::Neg(real)}; }
  HWY_INLINE ComplexVector Times(std::complex<hn::TFromD<D>> factor) const {
    const auto a = hn::Set(D(), factor.real());
    const auto b = hn::Set(D(), factor.imag());
    return {hn::NegMulAdd(imag, b, hn::Mul(real, a)), hn::MulAdd(real, b, hn::Mul(imag, a))};
  }
  HWY_INLINE void AddScaled(ComplexVector other, hn::TFromD<D> factor) {
    real = hn::MulAdd(other.real, hn::Set(D(), factor), real);
    imag = hn::MulAdd(other.imag, hn::Set(D(), factor), imag);
  }

  hn::Vec<D> real;
  hn::Vec<D> imag;
};

// The butterflies of the transforms from `first` on, as far as they fill vectors of D. Gives the
// first that is left. kRadix is 0 for any odd radix.
template <int kRadix, typename D, typename T>
int64_t Butterflies(const FftPass<T> pass, int64_t first, Planes<T> from, Planes<T> to) {
  using Vector = ComplexVector<D>;
  const D d;
  const int64_t lanes = hn::Lanes(d);
  const int64_t last = first + (pass.stride - first) / lanes * lanes;
  const int radix = kRadix > 0 ? kRadix : pass.radix;
  for (int64_t p = 0; first < last && p < pass.length; ++p) {
    for (int64_t q = first; q < last; q += lanes) {
      const auto load = [&](int j) HWY_ATTR {
        const int64_t at = q + pass.stride * (p + j * pass.length);
        return Vector{hn::LoadU(d, from.real + at), hn::LoadU(d, from.imag + at)};
      };
      const auto store = [&](int k, Vector value) HWY_ATTR {
        if (k > 0) value = value.Times(pass.roots[p * k * pass.root_step]);
        const int64_t at = q + pass.stride * (radix * p + k);
        hn::StoreU(value.real, d, to.real + at);
        hn::StoreU(value.imag, d, to.imag + at);
      };
      const Vector x0 = load(0);
      if constexpr (kRadix == 2) {
        const Vector x1 = load(1);
        store(0, x0 + x1);
        store(1, x0 - x1);
      } else if constexpr (kRadix == 4) {
        const Vector x1 = load(1);
        const Vector x2 = load(2);
        const Vector x3 = load(3);
        store(0, (x0 + x2) + (x1 + x3));
        store(1, (x0 - x2) + (x1 - x3).TimesMinusI());
        store(2, (x0 + x2) - (x1 + x3));
        store(3, (x0 - x2) - (x1 - x3).TimesMinusI());
      } else {
        // Opposite points have conjugate roots, so results k and radix - k share their products.
        Vector total = x0;
        for (int k = 1; 2 * k < radix; ++k) {
          Vector even = x0;
          Vector odd = {hn::Zero(d), hn::Zero(d)};
          for (int j = 1, power = k; 2 * j < radix; ++j) {
            const std::complex<T> root = pass.roots[power * pass.length * pass.root_step];
            even.AddScaled(load(j) + load(radix - j), root.real());
            odd.AddScaled(load(j) - load(radix - j), root.imag());
            power += power + k < radix ? k : k - radix;
          }
          total = total + load(k) + load(radix - k);
          store(k, even - odd.TimesMinusI());
          store(radix - k, even + odd.TimesMinusI());
        }
        store(0, total);
      }
    }
  }
  return last;
}

template <int kRadix, typename T>
void RunRadix(const FftPass<T>& pass, Planes<T> from, Planes<T> to) {
  int64_t done = Butterflies<kRadix, hn::ScalableTag<T>>(pass, 0, from, to);
  done = Butterflies<kRadix, hn::CappedTag<T, 4>>(pass, done, from, to);
  Butterflies<kRadix, hn::CappedTag<T, 1>>(pass, done, from, to);
}

template <typename T>
void RunPass(const FftPass<T>& pass, Planes<T> from, Planes<T> to) {
  if (pass.radix == 4) return RunRadix<4>(pass, from, to);
  if (pass.radix == 2) return RunRadix<2>(pass, from, to);
  RunRadix<0>(pass, from, to);
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

template <typename T>
FftKernel<T>* ChooseFftKernel() {
  return TENON_SIMD_CHOOSE(RunPass<T>);
}

template FftKernel<float>* ChooseFftKernel<float>();
template FftKernel<double>* ChooseFftKernel<double>();

}  // namespace tenon::simd
#endif
