// Circular and hyperbolic functions, and their inverses.
#include <cmath>
#include <complex>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {

void RegisterTrigonometry(OpRegistry& ops) {
  using enum FloatFunction;
  constexpr TypeSet kTypes = kFloatTypes | kComplexTypes;
  AddUnary<kTypes, kSin>(ops, "Sin", [](auto x) { return std::sin(x); });
  AddUnary<kTypes, kCos>(ops, "Cos", [](auto x) { return std::cos(x); });
  AddUnary<kTypes, kTan>(ops, "Tan", [](auto x) { return std::tan(x); });
  AddUnary<kTypes, kAsin>(ops, "Asin", [](auto x) { return std::asin(x); });
  AddUnary<kTypes, kAcos>(ops, "Acos", [](auto x) { return std::acos(x); });
  AddUnary<kTypes, kAtan>(ops, "Atan", [](auto x) { return std::atan(x); });
  AddBinary<kFloatTypes, kAtan2>(ops, "Atan2", [](auto y, auto x) { return std::atan2(y, x); });
  AddUnary<kTypes, kSinh>(ops, "Sinh", [](auto x) { return std::sinh(x); });
  AddUnary<kTypes, kCosh>(ops, "Cosh", [](auto x) { return std::cosh(x); });
  AddUnary<kTypes, kAsinh>(ops, "Asinh", [](auto x) { return std::asinh(x); });
  AddUnary<kTypes, kAcosh>(ops, "Acosh", [](auto x) { return std::acosh(x); });
  AddUnary<kTypes, kAtanh>(ops, "Atanh", [](auto x) { return std::atanh(x); });
}

}  // namespace tenon
