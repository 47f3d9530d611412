// Circular, hyperbolic and other functions that come from Highway, for float32 and float64 vectors.
// Include it as math-inl.h says.
//
// Highway's approximations hold within stated ranges, and the C library takes the lanes outside.
#if defined(TENON_OPS_SIMD_TRIGONOMETRY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_TRIGONOMETRY_INL_H_
#undef TENON_OPS_SIMD_TRIGONOMETRY_INL_H_
#else
#define TENON_OPS_SIMD_TRIGONOMETRY_INL_H_
#endif

#include <cmath>
#include <limits>
#include <numbers>

#include "hwy/contrib/math/math-inl.h"
#include "hwy/highway.h"
#include "ops/simd/float_function.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

// Replaces the lanes of `y` that are not `valid` by exact(a, b).
template <class D, class V, typename Exact>
HWY_INLINE V MendLanes(D d, V y, hn::Mask<D> valid, V a, V b, Exact exact) {
  if (HWY_LIKELY(hn::AllTrue(d, valid))) return y;
  constexpr size_t kCount = hn::MaxLanes(D());
  hn::TFromD<D> lanes[3][kCount];
  hn::StoreU(a, d, lanes[0]);
  hn::StoreU(b, d, lanes[1]);
  hn::StoreU(hn::IfThenElseZero(valid, hn::Set(d, 1)), d, lanes[2]);
  HWY_UNROLL(1)
  for (size_t i = 0; i < kCount; ++i) {
    if (lanes[2][i] == 0) lanes[0][i] = exact(lanes[0][i], lanes[1][i]);
  }
  return hn::IfThenElse(valid, y, hn::LoadU(d, lanes[0]));
}

template <typename T>
struct Domain {
  T low;
  T high;
  T (*exact)(T, T);
};

template <typename T>
constexpr Domain<T> DomainOf(FloatFunction function) {
  using enum FloatFunction;
  using Limits = std::numeric_limits<T>;
  constexpr T kTurns = 39000;
  constexpr T kExponent = sizeof(T) == 4 ? 87 : 700;
  constexpr T kRoot = 1e18f;  // Its square is finite.
  constexpr T kBelowOne = 1 - Limits::epsilon();
  if (function == kSin) return {-kTurns, kTurns, [](T x, T) { return std::sin(x); }};
  if (function == kCos) return {-kTurns, kTurns, [](T x, T) { return std::cos(x); }};
  // Next to its poles the tangent magnifies the error of reducing a large angle.
  if (function == kTan) return {-100, 100, [](T x, T) { return std::tan(x); }};
  if (function == kAsin) return {-1, 1, [](T x, T) { return std::asin(x); }};
  if (function == kAcos) return {-1, 1, [](T x, T) { return std::acos(x); }};
  if (function == kAtan) return {-kRoot, kRoot, [](T x, T) { return std::atan(x); }};
  if (function == kSinh) return {-kExponent, kExponent, [](T x, T) { return std::sinh(x); }};
  if (function == kCosh) return {-kExponent, kExponent, [](T x, T) { return std::cosh(x); }};
  if (function == kTanh) return {-kRoot, kRoot, [](T x, T) { return std::tanh(x); }};
  if (function == kAsinh) return {-kRoot, kRoot, [](T x, T) { return std::asinh(x); }};
  if (function == kAcosh) return {1, kRoot, [](T x, T) { return std::acosh(x); }};
  if (function == kAtanh) return {-kBelowOne, kBelowOne, [](T x, T) { return std::atanh(x); }};
  if (function == kExp) return {-kExponent, kExponent, [](T x, T) { return std::exp(x); }};
  if (function == kLog) return {Limits::min(), Limits::max(), [](T x, T) { return std::log(x); }};
  if (function == kLog1p) return {-kBelowOne, kRoot, [](T x, T) { return std::log1p(x); }};
  return {-kRoot, kExponent, [](T x, T) { return std::expm1(x); }};
}

// For the functions that DomainOf knows.
template <FloatFunction kF, class D, class V>
HWY_INLINE V Approximate(D d, V given) {
  using enum FloatFunction;
  using T = hn::TFromD<D>;
  constexpr Domain<T> kDomain = DomainOf<T>(kF);
  const V x =
      hn::Min(hn::Max(hn::IfThenElseZero(hn::Eq(given, given), given), hn::Set(d, kDomain.low)),
              hn::Set(d, kDomain.high));
  V y;
  if constexpr (kF == kSin) y = hn::Sin(d, x);
  if constexpr (kF == kCos) y = hn::Cos(d, x);
  if constexpr (kF == kTan) y = hn::Div(hn::Sin(d, x), hn::Cos(d, x));
  if constexpr (kF == kAsin) y = hn::Asin(d, x);
  if constexpr (kF == kAcos) y = hn::Acos(d, x);
  if constexpr (kF == kAtan) y = hn::Atan(d, x);
  if constexpr (kF == kSinh) y = hn::Sinh(d, x);
  if constexpr (kF == kCosh) {
    if constexpr (sizeof(T) == 4) y = HWY_NAMESPACE::Exp(d, hn::Abs(x));
    if constexpr (sizeof(T) == 8) y = hn::Exp(d, hn::Abs(x));
    const V half = hn::Mul(hn::Set(d, 0.5f), y);
    y = hn::Add(half, hn::Div(hn::Set(d, 0.25f), half));
  }
  if constexpr (kF == kTanh) y = hn::Tanh(d, x);
  if constexpr (kF == kAsinh) y = hn::Asinh(d, x);
  if constexpr (kF == kAcosh) y = hn::Acosh(d, x);
  if constexpr (kF == kAtanh) y = hn::Atanh(d, x);
  if constexpr (kF == kExp) y = hn::Exp(d, x);
  if constexpr (kF == kLog) y = hn::Log(d, x);
  if constexpr (kF == kLog1p) y = hn::Log1p(d, x);
  if constexpr (kF == kExpm1) y = hn::Expm1(d, hn::Max(x, hn::Set(d, -kDomain.high)));
  return MendLanes(d, y, hn::Eq(x, given), given, given, kDomain.exact);
}

// Of float32 vectors. The logarithm is taken in float64, since the exponent magnifies its error.
template <class D, class V>
HWY_INLINE V Pow(D d, V x, V y) {
  const auto exact = [](float a, float b) { return std::pow(a, b); };
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
  const hn::Half<D> half;
  const hn::Repartition<double, D> wide;
  const auto power = [&](auto base, auto exponent) HWY_ATTR {
    const auto scaled =
        hn::Mul(hn::Log(wide, hn::PromoteTo(wide, base)), hn::PromoteTo(wide, exponent));
    const auto limit = hn::Set(wide, 200);  // Beyond float32 either way.
    return hn::DemoteTo(half, hn::Exp(wide, hn::Max(hn::Min(scaled, limit), hn::Neg(limit))));
  };
  const V zero = hn::Zero(d);
  const V size = hn::Abs(x);
  V result = hn::Combine(d, power(hn::UpperHalf(half, size), hn::UpperHalf(half, y)),
                         power(hn::LowerHalf(half, size), hn::LowerHalf(half, y)));
  result = hn::IfThenZeroElse(hn::Eq(x, zero), result);
  const V halved = hn::Mul(y, hn::Set(d, 0.5f));
  const auto is_whole = hn::Eq(hn::Floor(y), y);
  const auto is_odd = hn::AndNot(hn::Eq(hn::Floor(halved), halved), is_whole);
  result = hn::IfThenElse(is_odd, hn::CopySignToAbs(result, x), result);
  const auto is_finite =
      hn::Le(hn::Add(size, hn::Abs(y)), hn::Set(d, std::numeric_limits<float>::max()));
  const auto is_real = hn::Or(hn::Ge(x, zero), is_whole);
  const auto is_no_pole = hn::Or(hn::Gt(size, zero), hn::Gt(y, zero));
  return MendLanes(d, result, hn::And(is_finite, hn::And(is_real, is_no_pole)), x, y, exact);
#else
  return MendLanes(d, x, hn::FirstN(d, 0), x, y, exact);
#endif
}

template <class D, class V>
HWY_INLINE V Atan2(D d, V y, V x) {
  const V slope = hn::Div(y, x);
  const auto valid = hn::Le(hn::Abs(slope), hn::Set(d, DomainOf<float>(FloatFunction::kAtan).high));
  const V angle = hn::Atan(d, hn::IfThenElseZero(valid, slope));
  const V opposite = hn::Add(angle, hn::CopySignToAbs(hn::Set(d, std::numbers::pi_v<float>), y));
  return MendLanes(d, hn::IfThenElse(hn::Lt(x, hn::Zero(d)), opposite, angle), valid, y, x,
                   [](float a, float b) { return std::atan2(a, b); });
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_TRIGONOMETRY_INL_H_
