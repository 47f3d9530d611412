// Arithmetic on single elements, for the functions that ops give to the engines.
#ifndef TENON_OPS_ENGINES_ELEMENT_MATH_H_
#define TENON_OPS_ENGINES_ELEMENT_MATH_H_

#include <cmath>
#include <concepts>
#include <type_traits>

#include "ops/visit_type.h"

namespace tenon {

template <typename T>
concept Complex = kComplexTypes.contains(kDTypeOf<T>);

// The type that functions see in place of T: 16-bit floats are computed as float.
template <typename T>
using ComputeType =
    std::conditional_t<std::same_as<T, Float16> || std::same_as<T, Bfloat16>, float, T>;

// Makes an integer unsigned, and at least as wide as int, so that arithmetic on it wraps around
// as TensorFlow's does. Other numbers stay as they are.
template <typename T>
constexpr auto Wrapping(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<std::make_unsigned_t<decltype(+x)>>(x);
  } else {
    return x;
  }
}

template <typename T>
constexpr bool IsNan(T x) {
  if constexpr (std::floating_point<T>) return std::isnan(x);
  return false;
}

// NaN if either operand is.
template <typename T>
constexpr T MaximumOf(T a, T b) {
  return IsNan(b) || b > a ? b : a;
}
template <typename T>
constexpr T MinimumOf(T a, T b) {
  return IsNan(b) || b < a ? b : a;
}

// The result of a function that can refuse its operands. A fault fails the whole op.
template <typename T>
struct Checked {
  T value;
  const char* fault = nullptr;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_ELEMENT_MATH_H_
