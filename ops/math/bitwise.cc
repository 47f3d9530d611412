// Ops on the bits of integers.
#include <algorithm>
#include <bit>
#include <functional>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

// As in TensorFlow, a shift is at least 0 and less than the type's width.
template <typename T>
int Clamped(T shift) {
  return static_cast<int>(std::clamp<T>(shift, 0, 8 * sizeof(T) - 1));
}

struct CountOnes {
  template <typename T>
  int operator()(T x) const {
    return std::popcount(static_cast<std::make_unsigned_t<T>>(x));
  }
};

}  // namespace

void RegisterBitwise(OpRegistry& ops) {
  AddBinary<kIntegerTypes>(ops, "BitwiseAnd", std::bit_and<>());
  AddBinary<kIntegerTypes>(ops, "BitwiseOr", std::bit_or<>());
  AddBinary<kIntegerTypes>(ops, "BitwiseXor", std::bit_xor<>());
  AddUnary<kIntegerTypes>(ops, "Invert", std::bit_not<>());
  AddBinary<kIntegerTypes>(ops, "LeftShift",
                           [](auto x, auto shift) { return Wrapping(x) << Clamped(shift); });
  AddBinary<kIntegerTypes>(ops, "RightShift",
                           [](auto x, auto shift) { return x >> Clamped(shift); });
  ops.Add("PopulationCount", "T -> uint8",
          &PrepareElementwise<1, kIntegerTypes, FloatFunction::kNone, CountOnes, uint8_t>)
      .Where("T", kIntegerTypes);
}

}  // namespace tenon
