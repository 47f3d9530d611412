// Special functions that Eigen lacks, each from a series near zero and an expansion far from it.
#include <cmath>
#include <complex>
#include <limits>
#include <numbers>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using std::numbers::pi;
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Sums power(n) * weight(n) from n = 0 until the terms vanish, where power(0) is 1 and power(n) is
// power(n - 1) * ratio(n). An asymptotic series ends at `most` terms, before they grow again.
template <typename Ratio, typename Weight>
auto Series(const Ratio& ratio, const Weight& weight, int most = 200) {
  decltype(ratio(1.0)) power = 1;
  auto sum = power * weight(0.0);
  for (int n = 1; n < most && std::norm(power) > 1e-34 * std::norm(sum); ++n) {
    power *= ratio(n);
    sum += power * weight(n);
  }
  return sum;
}

double One(double /*n*/) { return 1; }
double OddReciprocal(double n) { return 1 / (2 * n + 1); }

double Dawson(double x) {
  const double square = x * x;
  if (square < 36)
    return x * std::exp(-square) * Series([=](double n) { return square / n; }, OddReciprocal);
  return Series([=](double n) { return (n - 0.5) / square; }, One, 36) / (2 * x);
}

double ExponentialIntegral(double x) {
  if (x < 0) return kNan;
  if (x > 40)
    return std::exp(x / 2) / x * Series([=](double n) { return n / x; }, One, 40) * std::exp(x / 2);
  return std::numbers::egamma + std::log(x) +
         x * Series([=](double n) { return x / (n + 1); }, [](double n) { return 1 / (n + 1); });
}

// For |z| up to one half.
double Dilogarithm(double z) {
  return z * Series([=](double) { return z; }, [](double n) { return 1 / ((n + 1) * (n + 1)); });
}

// The dilogarithm of 1 - x.
double Spence(double x) {
  if (x < 0 || !std::isfinite(x)) return kNan;
  if (x > 1.5) return -std::log(x) * std::log(x) / 2 - Spence(1 / x);
  if (x >= 0.5) return Dilogarithm(1 - x);
  return pi * pi / 6 - (x == 0 ? 0 : std::log(x) * std::log1p(-x)) - Dilogarithm(x);
}

// The cosine integral, plus i times the sine integral.
std::complex<double> Fresnel(double x) {
  using C = std::complex<double>;
  const double size = std::abs(x);
  const C phase(0, pi / 2 * x * x);
  if (!(size >= 2)) return x * Series([=](double n) { return phase / n; }, OddReciprocal);
  const C limit = C(1, 1) * std::copysign(0.5, x);
  if (size > 36974) return limit;  // As in TensorFlow.
  // This is erf(z), by Laplace's continued fraction.
  const C z = C(1, -1) * (size * std::sqrt(pi) / 2);
  C fraction = z;
  for (int n = 8 + static_cast<int>(260 / (x * x)); n > 0; --n) {
    fraction = z + std::conj(fraction) * (n / (2 * std::norm(fraction)));
  }
  return limit * (1.0 - std::exp(phase) / (fraction * std::sqrt(pi)));
}

}  // namespace

void RegisterSpecialIntegrals(OpRegistry& ops) {
  constexpr TypeSet kTypes{DType::kFloat32, DType::kFloat64};
  AddUnary<kTypes>(ops, "Dawsn", Costly<100>([](double x) { return Dawson(x); }));
  AddUnary<kTypes>(ops, "Expint", Costly<100>([](double x) { return ExponentialIntegral(x); }));
  AddUnary<kTypes>(ops, "Spence", Costly<100>([](double x) { return Spence(x); }));
  AddUnary<kTypes>(ops, "FresnelCos", Costly<100>([](double x) { return Fresnel(x).real(); }));
  AddUnary<kTypes>(ops, "FresnelSin", Costly<100>([](double x) { return Fresnel(x).imag(); }));
}

}  // namespace tenon
