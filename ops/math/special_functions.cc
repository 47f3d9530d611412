// The gamma, zeta and Bessel functions and their kin, from Eigen.
#include <limits>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"
#include "unsupported/Eigen/SpecialFunctions"

namespace tenon {
namespace {

namespace special = Eigen::numext;

constexpr TypeSet kTypes{DType::kFloat32, DType::kFloat64};
constexpr TypeSet kTypesWithHalf = kTypes | TypeSet{DType::kFloat16};

// Nanoseconds for an element. Some arguments take thousands of iterations.
constexpr int kRational = 20;
constexpr int kIterating = 500;

// Eigen 3.4 gives an infinity outside [0, 1].
template <typename T>
T NormalQuantile(T p) {
  return p < 0 || p > 1 ? std::numeric_limits<T>::quiet_NaN() : special::ndtri(p);
}

template <typename T>
T Zeta(T x, T q) {
  constexpr T kInfinity = std::numeric_limits<T>::infinity();
  if (x > 1 && q == kInfinity) return 0;  // Eigen 3.4 gives NaN.
  if (x > 1 && x == std::floor(x) && q <= 0) {
    const bool is_even = std::fmod(x, 2) == 0;
    const T fraction = q - std::floor(q);
    if (q == std::floor(q)) return is_even ? kInfinity : std::numeric_limits<T>::quiet_NaN();
    // Eigen would add the negative terms one by one, however many there are.
    if (q < -1000) {
      const T negative_terms = special::zeta(x, 1 - fraction) - special::zeta(x, 1 - q);
      return special::zeta(x, fraction) + (is_even ? negative_terms : -negative_terms);
    }
  }
  return special::zeta(x, q);
}

template <typename T>
T Polygamma(T n, T x) {
  if (n < 0 || n != std::floor(n)) return std::numeric_limits<T>::quiet_NaN();
  if (n == 0) return special::digamma(x);
  if (std::isfinite(n) && x == std::numeric_limits<T>::infinity()) return 0;
  return std::pow(T{-1}, n + 1) * std::exp(special::lgamma(n + 1)) * Zeta(n + 1, x);
}

// In float64, so that values near zero survive the shift by one half.
double InverseErf(double x) {
  constexpr double kNearZero = 1e-5;
  constexpr double kSlope = 0.88622692545275801365;  // sqrt(pi) / 2
  if (std::abs(x) < kNearZero) return kSlope * x * (1 + kSlope * kSlope / 3 * x * x);
  return std::copysign(NormalQuantile((1 - std::abs(x)) / 2), x) * std::sqrt(0.5);
}

// psi(x) is psi(x + 10) less the reciprocals of x to x + 9. Eigen divides for each of those, where
// summing them as one fraction takes a single division.
double Digamma(double x) {
  if (!(x > 0 && x < 1e15)) return special::digamma(x);
  // Terms at equal distances from the middle, 1 / (x + k) and 1 / (x + 9 - k), share a numerator.
  const double outer = x * (x + 9);
  double numerator = 0;
  double denominator = 1;
  for (const double factor : {outer, outer + 8, outer + 14, outer + 18, outer + 20}) {
    numerator = numerator * factor + denominator;
    denominator *= factor;
  }
  const double inverse = 1 / (x + 10);
  double series = 0;
  for (const double bernoulli :
       {1.0 / 12, -691.0 / 32760, 1.0 / 132, -1.0 / 240, 1.0 / 252, -1.0 / 120, 1.0 / 12}) {
    series = (series + bernoulli) * (inverse * inverse);
  }
  return std::log(x + 10) - inverse / 2 - series - (2 * x + 9) * numerator / denominator;
}

struct IncompleteBeta {
  static constexpr float kNanos = kIterating;

  auto operator()(auto a, auto b, auto x) const { return special::betainc(a, b, x); }
};

absl::Status PrepareBetainc(PrepareContext& c) {
  for (int i = 0; i < 3; ++i) {
    const Shape& one = c.shape(i);
    const Shape& next = c.shape((i + 1) % 3);
    if (one.rank() > 0 && next.rank() > 0 && !MayBeEqual(one, next)) {
      return InvalidArgument("operands must be scalars or alike, not ", one, " and ", next);
    }
  }
  return PrepareElementwise<3, kTypes, FloatFunction::kNone, IncompleteBeta>(c);
}

void RegisterBesselFunctions(OpRegistry& ops) {
  AddUnary<kTypesWithHalf>(ops, "BesselI0",
                           Costly<kRational>([](auto x) { return special::bessel_i0(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselI0e",
                           Costly<kRational>([](auto x) { return special::bessel_i0e(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselI1",
                           Costly<kRational>([](auto x) { return special::bessel_i1(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselI1e",
                           Costly<kRational>([](auto x) { return special::bessel_i1e(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselJ0",
                           Costly<kRational>([](auto x) { return special::bessel_j0(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselJ1",
                           Costly<kRational>([](auto x) { return special::bessel_j1(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselK0",
                           Costly<kRational>([](auto x) { return special::bessel_k0(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselK0e",
                           Costly<kRational>([](auto x) { return special::bessel_k0e(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselK1",
                           Costly<kRational>([](auto x) { return special::bessel_k1(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselK1e",
                           Costly<kRational>([](auto x) { return special::bessel_k1e(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselY0",
                           Costly<kRational>([](auto x) { return special::bessel_y0(x); }));
  AddUnary<kTypesWithHalf>(ops, "BesselY1",
                           Costly<kRational>([](auto x) { return special::bessel_y1(x); }));
}

}  // namespace

void RegisterSpecialFunctions(OpRegistry& ops) {
  AddUnary<kTypesWithHalf>(ops, "Lgamma",
                           Costly<kRational>([](auto x) { return special::lgamma(x); }));
  AddUnary<kTypesWithHalf>(ops, "Digamma", Costly<kRational>([](auto x) { return Digamma(x); }));
  AddUnary<kTypes>(ops, "Ndtri", Costly<kRational>([](auto x) { return NormalQuantile(x); }));
  AddUnary<kTypes, FloatFunction::kErfinv>(ops, "Erfinv", [](auto x) { return InverseErf(x); });
  AddBinary<kTypes>(ops, "Igamma",
                    Costly<kIterating>([](auto a, auto x) { return special::igamma(a, x); }));
  AddBinary<kTypes>(ops, "Igammac",
                    Costly<kIterating>([](auto a, auto x) { return special::igammac(a, x); }));
  AddBinary<kTypes>(ops, "Polygamma",
                    Costly<kIterating>([](auto n, auto x) { return Polygamma(n, x); }));
  AddBinary<kTypes>(ops, "Zeta", Costly<kIterating>([](auto x, auto q) { return Zeta(x, q); }));
  ops.Add("Betainc", "T, T, T -> T", PrepareBetainc).Where("T", kTypes);
  RegisterBesselFunctions(ops);
}

}  // namespace tenon
