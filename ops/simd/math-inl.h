// Float32 functions of Highway vectors, for files that are compiled once for each target. Include
// it after "hwy/foreach_target.h" and "hwy/highway.h".
//
// A lane's result depends on that lane alone, so a tail that goes through LoadFirst and StoreFirst
// gets the bits that it would get in a full vector. NaN gives NaN. The polynomials are minimax
// fits, and the stated errors are checked in tests/math.
//
// Highway has an Exp, a Log, a Log1p and a Tanh too, for narrower ranges. Where its math header may
// be included, calls say HWY_NAMESPACE::Exp to mean these.
#if defined(TENON_OPS_SIMD_MATH_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_MATH_INL_H_
#undef TENON_OPS_SIMD_MATH_INL_H_
#else
#define TENON_OPS_SIMD_MATH_INL_H_
#endif

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `count` is at most Lanes(d). Highway would test it for more than a byte, and compilers leave that
// branch and the making of the mask inside loops.
template <class D>
HWY_INLINE hn::Mask<D> FirstLanes(D d, size_t count) {
  return hn::FirstN(d, static_cast<uint8_t>(count));
}

// The first `count` floats at `from`, then zeros. `count` is at most Lanes(d), and nothing past it
// is touched.
template <class D>
HWY_INLINE hn::Vec<D> LoadFirst(D d, const float* from, size_t count) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::MaskedLoad(FirstLanes(d, count), d, from);
#else
  float lanes[hn::MaxLanes(D())] = {};
  std::memcpy(lanes, from, count * sizeof(float));
  return hn::LoadU(d, lanes);
#endif
}

// Writes the first `count` lanes, at most Lanes(d), and touches nothing past them.
template <class D>
HWY_INLINE void StoreFirst(hn::Vec<D> v, D d, float* to, size_t count) {
#if HWY_TARGET == HWY_AVX3
  hn::BlendedStore(v, FirstLanes(d, count), d, to);
#elif HWY_TARGET == HWY_AVX2
  // By halves, since AVX2's masked store is microcoded on AMD.
  constexpr size_t kLanes = hn::MaxLanes(D());
  if (count == kLanes) return hn::StoreU(v, d, to);
  if constexpr (kLanes > 1) {
    const hn::Half<D> half;
    auto rest = hn::LowerHalf(half, v);
    if (count >= kLanes / 2) {
      hn::StoreU(rest, half, to);
      rest = hn::UpperHalf(half, v);
      to += kLanes / 2;
    }
    StoreFirst(rest, half, to, count % (kLanes / 2));
  }
#else
  float lanes[hn::MaxLanes(D())];
  hn::StoreU(v, d, lanes);
  std::memcpy(to, lanes, count * sizeof(float));
#endif
}

// These two are one instruction each. They keep a NaN in `x`, but ignore one in `bound`.
template <class V>
HWY_INLINE V AtLeast(V x, V bound) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::Max(bound, x);  // x86 gives the second operand when they are unordered.
#else
  return hn::IfThenElse(hn::Gt(bound, x), bound, x);
#endif
}
template <class V>
HWY_INLINE V AtMost(V x, V bound) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  return hn::Min(bound, x);
#else
  return hn::IfThenElse(hn::Lt(bound, x), bound, x);
#endif
}

// TensorFlow's Maximum and Minimum: NaN if either operand is.
template <class V>
HWY_INLINE V Maximum(V a, V b) {
  return hn::IfThenElse(hn::Eq(b, b), AtLeast(a, b), b);
}
template <class V>
HWY_INLINE V Minimum(V a, V b) {
  return hn::IfThenElse(hn::Eq(b, b), AtMost(a, b), b);
}

template <class D>
HWY_INLINE hn::Vec<D> Relu(D d, hn::Vec<D> x) {
  return AtLeast(x, hn::Zero(d));
}
template <class D>
HWY_INLINE hn::Vec<D> Relu6(D d, hn::Vec<D> x) {
  return AtMost(Relu(d, x), hn::Set(d, 6.0f));
}

// The coefficients start at the highest power.
template <class D, typename... Floats>
HWY_INLINE hn::Vec<D> Polynomial(D d, hn::Vec<D> x, float leading, Floats... rest) {
  hn::Vec<D> sum = hn::Set(d, leading);
  ((sum = hn::MulAdd(sum, x, hn::Set(d, rest))), ...);
  return sum;
}

// ln(2) in two parts. The first is so short that its product with an exponent is exact.
inline constexpr float kLn2High = 0.693359375f;
inline constexpr float kLn2Low = -2.12194440e-4f;

// Within 2 ulp. Results below 1.7e-38, next to the denormals that kernels flush, are zero.
template <class D>
HWY_INLINE hn::Vec<D> Exp(D d, hn::Vec<D> x) {
  const hn::RebindToSigned<D> di;
  x = AtMost(AtLeast(x, hn::Set(d, -87.3f)), hn::Set(d, 88.75f));
  // x = n ln(2) + r. Adding `rounder` leaves n + 126 in the low bits: the exponent field of
  // 2^(n-1), which is a float even when 2^n is not. The polynomial makes up for it with 2 e^r.
  const auto rounder = hn::Set(d, 0x1.8p23f + 126);
  const auto rounded = hn::MulAdd(x, hn::Set(d, 1.44269504f), rounder);
  const auto n = hn::Sub(rounded, rounder);
  const auto r = hn::NegMulAdd(n, hn::Set(d, kLn2Low), hn::NegMulAdd(n, hn::Set(d, kLn2High), x));
  const auto twice = Polynomial(d, r, 0.00276292256f, 0.0167374197f, 0.0833367748f, 0.333330414f,
                                0.99999987f, 2.0f, 2.0f);
  return hn::Mul(twice, hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(di, rounded))));
}

// Within 2 ulp. Denormals count as zero.
template <class D>
HWY_INLINE hn::Vec<D> Log(D d, hn::Vec<D> x) {
  using Limits = std::numeric_limits<float>;
  const hn::RebindToSigned<D> di;
  // x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
  const auto bits = hn::BitCast(di, hn::Abs(x));
  const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(di, hn::Set(d, 0.70710678f))));
  const auto f = hn::Sub(hn::BitCast(d, hn::Sub(bits, hn::ShiftLeft<23>(exponent))), hn::Set(d, 1));
  const auto n = hn::ConvertTo(d, exponent);
  const auto curve = Polynomial(d, f, 0.0873482969f, -0.143075162f, 0.149179758f, -0.16570509f,
                                0.19962072f, -0.250017552f, 0.333339502f, -0.499999916f);
  const auto small_terms = hn::MulAdd(hn::Mul(f, f), curve, hn::Mul(n, hn::Set(d, kLn2Low)));
  auto y = hn::MulAdd(n, hn::Set(d, kLn2High), hn::Add(f, small_terms));
  y = hn::IfThenElse(hn::Lt(x, hn::Set(d, Limits::min())), hn::Set(d, -Limits::infinity()), y);
  y = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Set(d, Limits::quiet_NaN()), y);
  return hn::IfThenElse(hn::Le(x, hn::Set(d, Limits::max())), y, x);
}

// Within 3 ulp.
template <class D>
HWY_INLINE hn::Vec<D> Log1p(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1);
  const auto sum = hn::Add(x, one);
  // What the sum lost to rounding, times the logarithm's slope. It is NaN at -1 and at infinity.
  const auto lost = hn::Div(hn::Sub(x, hn::Sub(sum, one)), sum);
  const auto y = hn::Add(HWY_NAMESPACE::Log(d, sum), hn::IfThenElseZero(hn::Eq(lost, lost), lost));
  return hn::IfThenElse(hn::Eq(sum, one), x, y);
}

// Within 4 ulp.
template <class D>
HWY_INLINE hn::Vec<D> Sigmoid(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1);
  return hn::Div(one, hn::Add(one, HWY_NAMESPACE::Exp(d, hn::Neg(x))));
}

// An odd function that rises as x p / q, and rounds to 1 from `flat` on.
template <class D, class V>
HWY_INLINE V Saturating(D d, V x, V p, V q, float flat) {
  const auto one = hn::Set(d, 1);
  const auto size = hn::Abs(x);
  const auto rising = AtMost(hn::Div(hn::Mul(size, p), q), one);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Ge(size, hn::Set(d, flat)), one, rising), x);
}

// Within 7 ulp, and never outside [-1, 1].
template <class D>
HWY_INLINE hn::Vec<D> Tanh(D d, hn::Vec<D> x) {
  const auto u = hn::Mul(x, x);
  return Saturating(
      d, x, Polynomial(d, u, 1.31775108e-8f, 2.04811756e-5f, 0.00348781023f, 0.133744744f, 1.0f),
      Polynomial(d, u, 7.7040406e-7f, 0.000327291896f, 0.0258473853f, 0.467077882f, 1.0f), 9.0f);
}

// Within 8 ulp, and never outside [-1, 1].
template <class D>
HWY_INLINE hn::Vec<D> Erf(D d, hn::Vec<D> x) {
  const auto u = hn::Mul(x, x);
  const auto p = Polynomial(d, u, 2.05008491e-6f, 0.000284883853f, 0.00376565355f, 0.0527488364f,
                            0.190407279f, 1.12837915f);
  const auto q = Polynomial(d, u, 3.80917498e-5f, 0.00116254497f, 0.0149692894f, 0.114109453f,
                            0.502076798f, 1.0f);
  return Saturating(d, x, p, q, 3.92f);
}

// Keeps its relative accuracy in the tail, where 1 - Erf(x) has none.
template <class D>
HWY_INLINE hn::Vec<D> Erfc(D d, hn::Vec<D> x) {
  const auto size = AtMost(hn::Abs(x), hn::Set(d, 9.4f));
  const auto p = Polynomial(d, size, 0.0321571888f, 0.226163827f, 0.725183189f, 1.2322649f, 1.0f);
  const auto q =
      Polynomial(d, size, 0.0569963222f, 0.400894493f, 1.31338411f, 2.38887708f, 2.36064457f, 1.0f);
  const auto square = hn::Mul(size, size);
  const auto rough = hn::Mul(HWY_NAMESPACE::Exp(d, hn::Neg(square)), hn::Div(p, q));
  // The exponential magnifies the square's rounding error, which a fused multiply-add recovers.
  const auto tail = hn::NegMulAdd(hn::MulSub(size, size, square), rough, rough);
  return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Sub(hn::Set(d, 2), tail), tail);
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_MATH_INL_H_
