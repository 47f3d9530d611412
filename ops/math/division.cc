// Quotients and remainders.
#include <bit>
#include <cmath>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using enum FloatFunction;

template <std::integral T>
struct Division {
  // Rounds towards zero. The lowest integer over -1 wraps around, where the CPU would trap.
  Division(T a, T b) : divisor(b) {
    if (b == 0) {
      fault = "an integer is divided by zero";
    } else if (std::is_signed_v<T> && b == static_cast<T>(-1)) {
      quotient = static_cast<T>(-Wrapping(a));
    } else {
      quotient = a / b;
      remainder = a % b;
    }
  }

  Division& RoundDown() {
    if constexpr (std::is_signed_v<T>) {
      if (remainder != 0 && (remainder < 0) != (divisor < 0)) {
        --quotient;
        remainder += divisor;
      }
    }
    return *this;
  }

  Checked<T> Quotient() const { return {quotient, fault}; }
  Checked<T> Remainder() const { return {remainder, fault}; }

  T divisor;
  T quotient = 0;
  T remainder = 0;
  const char* fault = nullptr;
};

// Apart, or the compiler would call it even where its result is not used.
template <typename T>
[[gnu::noinline]] T SlowRemainderOf(T a, T b) {
  return std::fmod(a, b);
}

// std::fmod, which takes a step for each bit of the quotient.
template <typename T>
T RemainderOf(T a, T b) {
  if constexpr (std::same_as<T, float>) {
    // Below this, float64 neither rounds a quotient up to an integer nor rounds its product with b.
    constexpr double kMaxQuotient = 0x1p28;
    const double quotient = double{a} / b;
    if (std::abs(quotient) < kMaxQuotient && std::isfinite(b)) {
      return std::copysign(static_cast<float>(a - static_cast<int32_t>(quotient) * double{b}), a);
    }
  }
  return SlowRemainderOf(a, b);
}

struct Div {
  template <std::integral T>
  Checked<T> operator()(T a, T b) const {
    return Division(a, b).Quotient();
  }
  template <typename T>
  T operator()(T a, T b) const {
    return a / b;
  }
};

struct FloorDiv {
  template <std::integral T>
  Checked<T> operator()(T a, T b) const {
    return Division(a, b).RoundDown().Quotient();
  }
  template <typename T>
  T operator()(T a, T b) const {
    return std::floor(a / b);
  }
};

struct FloorMod {
  template <std::integral T>
  Checked<T> operator()(T a, T b) const {
    return Division(a, b).RoundDown().Remainder();
  }
  template <typename T>
  T operator()(T a, T b) const {
    const T remainder = RemainderOf(a, b);
    // In bits, since a branch on the signs would be a guess.
    using Bits = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
    const Bits signs_differ =
        (std::bit_cast<Bits>(remainder) ^ std::bit_cast<Bits>(b)) >> (8 * sizeof(T) - 1);
    return remainder == 0 ? remainder
                          : remainder + std::bit_cast<T>(std::bit_cast<Bits>(b) & signs_differ);
  }
};

struct TruncateDiv {
  template <std::integral T>
  Checked<T> operator()(T a, T b) const {
    return Division(a, b).Quotient();
  }
  template <typename T>
  T operator()(T a, T b) const {
    return std::trunc(a / b);
  }
};

struct TruncateMod {
  template <std::integral T>
  Checked<T> operator()(T a, T b) const {
    return Division(a, b).Remainder();
  }
  template <typename T>
  T operator()(T a, T b) const {
    return RemainderOf(a, b);
  }
};

}  // namespace

void RegisterDivision(OpRegistry& ops) {
  AddBinary<kNumberTypes, kDiv>(ops, "Div", Div{});
  AddBinary<kFloatTypes | kComplexTypes, kDiv>(ops, "RealDiv", Div{});
  AddBinary<kFloatTypes | kComplexTypes, kDivNoNan>(
      ops, "DivNoNan", []<typename T>(T a, T b) { return b == T{0} ? T{0} : a / b; });
  AddBinary<kRealTypes>(ops, "FloorDiv", FloorDiv{});
  AddBinary<kRealTypes>(ops, "FloorMod", Costly<8>(FloorMod{}));
  AddBinary<kRealTypes>(ops, "TruncateDiv", TruncateDiv{});
  for (const char* name : {"TruncateMod", "Mod"}) {
    AddBinary<kIndexTypes | TypeSet{DType::kFloat32, DType::kFloat64}>(ops, name,
                                                                       Costly<8>(TruncateMod{}));
  }
}

}  // namespace tenon
