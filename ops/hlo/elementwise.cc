// The elementwise functions that TensorFlow lacks, or whose edge cases XLA answers otherwise.
#include "ops/engines/elementwise.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ops/hlo/hlo_ops.h"

namespace tenon {
namespace {

constexpr TypeSet kWideFloats{DType::kFloat32, DType::kFloat64};

template <typename T>
constexpr int kBits = 8 * sizeof(T);

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <std::integral T>
auto Unsigned(T x) {
  return static_cast<std::make_unsigned_t<T>>(x);
}

template <std::integral T>
bool IsMinusOne(T x) {
  return std::is_signed_v<T> && x == static_cast<T>(-1);
}

// Rounds towards zero. x / 0 has all bits set, and the lowest integer over -1 wraps around.
struct Quotient {
  template <typename T>
  T operator()(T a, T b) const {
    if (b == 0) return static_cast<T>(-1);
    return IsMinusOne(b) ? static_cast<T>(-Wrapping(a)) : static_cast<T>(a / b);
  }
};

// Has the sign of `a`. x % 0 is x.
struct Remainder {
  template <typename T>
  T operator()(T a, T b) const {
    if (b == 0) return a;
    return IsMinusOne(b) ? T{0} : static_cast<T>(a % b);
  }
};

// Wraps around. A negative exponent gives 0, unless the base is 1 or -1.
struct Power {
  template <typename T>
  T operator()(T base, T exponent) const {
    if (exponent < 0 && base != 1 && !IsMinusOne(base)) return 0;
    decltype(Wrapping(base)) result = 1;
    auto square = Wrapping(base);
    for (auto rest = Unsigned(exponent); rest > 0; rest /= 2, square *= square) {
      if (rest % 2 != 0) result *= square;
    }
    return static_cast<T>(result);
  }
};

// In all three shifts the count is unsigned, and one past the width shifts every bit out.
struct ShiftLeft {
  template <typename T>
  T operator()(T x, T count) const {
    return Unsigned(count) < kBits<T> ? static_cast<T>(Wrapping(x) << count) : T{0};
  }
};

struct ShiftRightLogical {
  template <typename T>
  T operator()(T x, T count) const {
    return Unsigned(count) < kBits<T> ? static_cast<T>(Unsigned(x) >> count) : T{0};
  }
};

struct ShiftRightArithmetic {
  template <typename T>
  T operator()(T x, T count) const {
    const auto limited = std::min<std::make_unsigned_t<T>>(count, kBits<T> - 1);
    return static_cast<T>(static_cast<std::make_signed_t<T>>(x) >> limited);
  }
};

// Rounds towards zero, and stops at the limits of To. NaN gives 0.
template <typename To>
struct Saturate {
  template <typename From>
  To operator()(From x) const {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(x)) return 0;
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    return x >= static_cast<From>(Limits::max()) ? Limits::max() : static_cast<To>(x);
  }
};

absl::Status PrepareSaturatingCast(PrepareContext& c) {
  c.SetOutput(0, c.shape(0));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kWideFloats>(c.input_type(0), [&]<typename From>() {
    return VisitType<kIntegerTypes>(c.output_type(0), [&]<typename To>() {
      return RunBroadcast(c, KernelOf<FloatFunction::kNone, Saturate<To>, To, From>());
    });
  });
}

// An integer that orders floats as -NaN < -inf < -0 < 0 < inf < NaN.
struct TotalOrder {
  template <typename T>
  int64_t operator()(T x) const {
    using Signed = std::make_signed_t<BitsOf<T>>;
    const auto bits = std::bit_cast<Signed>(x);
    return bits < 0 ? bits ^ std::numeric_limits<Signed>::max() : bits;
  }
};

// Rounds, to even, to a format with fewer bits. Values beyond its exponents become infinite, and
// those below its normal numbers zero.
template <typename T>
struct Narrowing {
  using Bits = BitsOf<T>;
  static constexpr int kMantissa = std::numeric_limits<T>::digits - 1;
  static constexpr int kExponent = kBits<T> - kMantissa - 1;
  static constexpr Bits kSign = Bits{1} << (kBits<T> - 1);
  static constexpr Bits kInfinity = ((Bits{1} << kExponent) - 1) << kMantissa;

  T operator()(T x) const {
    if (std::isnan(x)) return x;
    const Bits sign = std::bit_cast<Bits>(x) & kSign;
    Bits magnitude = std::bit_cast<Bits>(x) & ~kSign;
    if (mantissa_bits < kMantissa) {
      const Bits last = Bits{1} << (kMantissa - mantissa_bits);
      magnitude += last / 2 - ((magnitude & last) == 0 ? 1 : 0);
      magnitude &= ~(last - 1);
    }
    if (exponent_bits < kExponent) {
      const int bias = (1 << (exponent_bits - 1)) - 1;
      const int exponent = static_cast<int>(magnitude >> kMantissa) - ((1 << (kExponent - 1)) - 1);
      if (exponent > bias) magnitude = kInfinity;
      if (exponent <= -bias) magnitude = 0;
    }
    return std::bit_cast<T>(sign | magnitude);
  }

  int64_t exponent_bits;
  int64_t mantissa_bits;
};

struct ReducePrecision {
  int64_t exponent_bits = 0;
  int64_t mantissa_bits = 0;

  absl::Status Init(InitContext& /*c*/) {
    if (exponent_bits >= 1 && mantissa_bits >= 0) return absl::OkStatus();
    return InvalidArgument("there is no format with ", exponent_bits, " exponent bits and ",
                           mantissa_bits, " mantissa bits");
  }

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    c.MayOverwrite(0, 0);
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kWideFloats>(c.input_type(0), [&]<typename T>() {
      return c.Run([narrow = Narrowing<T>{exponent_bits, mantissa_bits},
                    count = c.shape(0).num_elements()](const RunContext& io) {
        std::transform(io.in<T>(0), io.in<T>(0) + count, io.out<T>(0), narrow);
      });
    });
  }
};

}  // namespace

void RegisterHloElementwise(OpRegistry& ops) {
  AddBinary<kIntegerTypes>(ops, "_HloDiv", Quotient{});
  AddBinary<kIntegerTypes>(ops, "_HloRem", Remainder{});
  AddBinary<kIntegerTypes>(ops, "_HloPow", Power{});
  AddBinary<kIntegerTypes>(ops, "_HloShiftLeft", ShiftLeft{});
  AddBinary<kIntegerTypes>(ops, "_HloShiftRightLogical", ShiftRightLogical{});
  AddBinary<kIntegerTypes>(ops, "_HloShiftRightArithmetic", ShiftRightArithmetic{});
  AddUnary<kIntegerTypes>(ops, "_HloLeadingZeros",
                          [](auto x) { return std::countl_zero(Unsigned(x)); });
  AddUnary<kWideFloats>(ops, "_HloCbrt", [](auto x) { return std::cbrt(x); });
  // Halves round away from zero.
  AddUnary<kWideFloats>(ops, "_HloRound", [](auto x) { return std::round(x); });
  ops.Add("_HloSaturatingCast", "SrcT -> DstT", PrepareSaturatingCast)
      .Where("SrcT", kWideFloats)
      .Where("DstT", kIntegerTypes);
  ops.Add("_HloTotalOrder", "T -> int64",
          &PrepareElementwise<1, kWideFloats, FloatFunction::kNone, TotalOrder, int64_t>)
      .Where("T", kWideFloats);
  ops.Add("_HloReducePrecision", "T -> T", ReducePrecision{})
      .Where("T", kWideFloats)
      .Attr("exponent_bits", &ReducePrecision::exponent_bits)
      .Required()
      .Attr("mantissa_bits", &ReducePrecision::mantissa_bits)
      .Required();
}

}  // namespace tenon
