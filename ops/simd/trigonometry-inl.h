// Circular and hyperbolic functions of float32 vectors. Include it as math-inl.h says.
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
template <class D, class V>
HWY_INLINE V MendLanes(D d, V y, hn::Mask<D> valid, V a, V b, float (*exact)(float, float)) {
  if (HWY_LIKELY(hn::AllTrue(d, valid))) return y;
  constexpr size_t kCount = hn::MaxLanes(D());
  float lanes[2][kCount];
  hn::StoreU(a, d, lanes[0]);
  hn::StoreU(b, d, lanes[1]);
  HWY_UNROLL(1)
  for (size_t i = 0; i < kCount; ++i) lanes[0][i] = exact(lanes[0][i], lanes[1][i]);
  return hn::IfThenElse(valid, y, hn::LoadU(d, lanes[0]));
}

struct Domain {
  float low;
  float high;
  float (*exact)(float, float);
};

constexpr Domain DomainOf(FloatFunction function) {
  using enum FloatFunction;
  constexpr float kTurns = 39000;
  constexpr float kExponent = 87;
  constexpr float kRoot = 1e18f;  // Its square is finite.
  constexpr float kBelowOne = 1 - std::numeric_limits<float>::epsilon();
  if (function == kSin) return {-kTurns, kTurns, [](float x, float) { return std::sin(x); }};
  if (function == kCos) return {-kTurns, kTurns, [](float x, float) { return std::cos(x); }};
  // Next to its poles the tangent magnifies the error of reducing a large angle.
  if (function == kTan) return {-100, 100, [](float x, float) { return std::tan(x); }};
  if (function == kAsin) return {-1, 1, [](float x, float) { return std::asin(x); }};
  if (function == kAcos) return {-1, 1, [](float x, float) { return std::acos(x); }};
  if (function == kAtan) return {-kRoot, kRoot, [](float x, float) { return std::atan(x); }};
  if (function == kSinh)
    return {-kExponent, kExponent, [](float x, float) { return std::sinh(x); }};
  if (function == kCosh)
    return {-kExponent, kExponent, [](float x, float) { return std::cosh(x); }};
  if (function == kAsinh) return {-kRoot, kRoot, [](float x, float) { return std::asinh(x); }};
  if (function == kAcosh) return {1, kRoot, [](float x, float) { return std::acosh(x); }};
  if (function == kAtanh) {
    return {-kBelowOne, kBelowOne, [](float x, float) { return std::atanh(x); }};
  }
  return {-kRoot, kExponent, [](float x, float) { return std::expm1(x); }};
}

// For the functions from kSin to kExpm1.
template <FloatFunction kF, class D, class V>
HWY_INLINE V Trigonometric(D d, V given) {
  using enum FloatFunction;
  constexpr Domain kDomain = DomainOf(kF);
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
    const V half = hn::Mul(hn::Set(d, 0.5f), HWY_NAMESPACE::Exp(d, hn::Abs(x)));
    y = hn::Add(half, hn::Div(hn::Set(d, 0.25f), half));
  }
  if constexpr (kF == kAsinh) y = hn::Asinh(d, x);
  if constexpr (kF == kAcosh) y = hn::Acosh(d, x);
  if constexpr (kF == kAtanh) y = hn::Atanh(d, x);
  if constexpr (kF == kExpm1) y = hn::Expm1(d, hn::Max(x, hn::Set(d, -kDomain.high)));
  return MendLanes(d, y, hn::Eq(x, given), given, given, kDomain.exact);
}

template <class D, class V>
HWY_INLINE V Atan2(D d, V y, V x) {
  const V slope = hn::Div(y, x);
  const auto valid = hn::Le(hn::Abs(slope), hn::Set(d, DomainOf(FloatFunction::kAtan).high));
  const V angle = hn::Atan(d, hn::IfThenElseZero(valid, slope));
  const V opposite = hn::Add(angle, hn::CopySignToAbs(hn::Set(d, std::numbers::pi_v<float>), y));
  return MendLanes(d, hn::IfThenElse(hn::Lt(x, hn::Zero(d)), opposite, angle), valid, y, x,
                   [](float a, float b) { return std::atan2(a, b); });
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_TRIGONOMETRY_INL_H_
