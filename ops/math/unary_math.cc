// Signs, roots, exponentials, logarithms and rounding.
#include <cmath>
#include <complex>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using enum FloatFunction;

constexpr TypeSet kSignedReals = kSignedTypes | kFloatTypes;
constexpr TypeSet kInexactTypes = kFloatTypes | kComplexTypes;

template <typename T>
T AbsOf(T x) {
  if constexpr (std::integral<T>) {
    return x < 0 ? static_cast<T>(-Wrapping(x)) : x;
  } else {
    return std::abs(x);
  }
}

template <typename T>
T SignOf(T x) {
  if constexpr (Complex<T>) {
    return x == T{0} ? T{0} : x / std::abs(x);
  } else {
    return IsNan(x) ? x : static_cast<T>((x > 0) - (x < 0));
  }
}

template <typename T>
T Log1pOf(T x) {
  if constexpr (Complex<T>) {
    // Scaling by x / (sum - 1) undoes the rounding of the sum.
    const T sum = x + T{1};
    if (sum == T{1}) return x;
    return sum - T{1} == x ? std::log(sum) : std::log(sum) * (x / (sum - T{1}));
  } else {
    return std::log1p(x);
  }
}

// TensorFlow's kernel makes every integer 0. Its Python API never gives it one.
template <typename T>
T RoundToEven(T x) {
  if constexpr (std::integral<T>) {
    return 0;
  } else {
    return std::nearbyint(x);
  }
}

}  // namespace

void RegisterUnaryMath(OpRegistry& ops) {
  AddUnary<kSignedReals | kComplexTypes, kNeg>(ops, "Neg", [](auto x) { return -Wrapping(x); });
  AddUnary<kSignedReals, kAbs>(ops, "Abs", [](auto x) { return AbsOf(x); });
  AddUnary<kSignedReals | kComplexTypes, kSign>(ops, "Sign", [](auto x) { return SignOf(x); });
  AddUnary<kNumberTypes, kSquare>(ops, "Square", [](auto x) { return Wrapping(x) * Wrapping(x); });
  AddUnary<kInexactTypes, kSqrt>(ops, "Sqrt", [](auto x) { return std::sqrt(x); });
  AddUnary<kInexactTypes, kRsqrt>(ops, "Rsqrt",
                                  []<typename T>(T x) { return T{1} / std::sqrt(x); });
  AddUnary<kInexactTypes, kExpm1>(ops, "Expm1", [](auto x) { return Eigen::numext::expm1(x); });
  AddUnary<kInexactTypes, kExp>(ops, "Exp", [](auto x) { return std::exp(x); });
  AddUnary<kInexactTypes, kLog>(ops, "Log", [](auto x) { return std::log(x); });
  AddUnary<kInexactTypes, kLog1p>(ops, "Log1p", [](auto x) { return Log1pOf(x); });
  AddUnary<kFloatTypes, kErf>(ops, "Erf", [](auto x) { return std::erf(x); });
  AddUnary<kFloatTypes, kErfc>(ops, "Erfc", [](auto x) { return std::erfc(x); });
  AddUnary<kFloatTypes, kFloor>(ops, "Floor", [](auto x) { return std::floor(x); });
  AddUnary<kFloatTypes, kCeil>(ops, "Ceil", [](auto x) { return std::ceil(x); });
  AddUnary<kFloatTypes | kIndexTypes, kRound>(ops, "Round", [](auto x) { return RoundToEven(x); });
  AddUnary<kFloatTypes, kRound>(ops, "Rint", [](auto x) { return std::nearbyint(x); });
  for (const char* name : {"Reciprocal", "Inv"}) {
    AddUnary<kInexactTypes, kReciprocal>(ops, name, []<typename T>(T x) { return T{1} / x; });
  }
  // These are zero wherever x is, whatever y holds.
  AddBinary<kInexactTypes>(ops, "Xdivy",
                           []<typename T>(T x, T y) { return x == T{0} ? x : x / y; });
  AddBinary<kInexactTypes, kXlogy>(
      ops, "Xlogy", []<typename T>(T x, T y) { return x == T{0} ? x : x * std::log(y); });
  AddBinary<kInexactTypes, kXlog1py>(
      ops, "Xlog1py", []<typename T>(T x, T y) { return x == T{0} ? x : x * Log1pOf(y); });
}

}  // namespace tenon
