// Converting elements from one type to another.
#include <bit>
#include <cmath>
#include <limits>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"
#include "ops/simd/half.h"

namespace tenon {
namespace {

constexpr TypeSet kCastTypes = kNumberTypes | TypeSet{DType::kBool};

// C++ leaves values out of range undefined. These are TensorFlow's answers on x86, where NaN and
// overflow give the lowest int32 or int64, and narrower types keep the low bits of that.
template <std::integral To, std::floating_point From>
To ToInteger(From x) {
  if constexpr (std::same_as<To, uint64_t>) {
    if (x >= From{0x1p63}) return x < From{0x1p64} ? static_cast<To>(x) : 0;
  }
  using Via = std::conditional_t<(std::numeric_limits<To>::digits > 31), int64_t, int32_t>;
  constexpr Via kLowest = std::numeric_limits<Via>::min();
  return static_cast<To>(std::abs(x) < -static_cast<From>(kLowest) ? static_cast<Via>(x) : kLowest);
}

template <typename To>
struct Convert {
  template <typename From>
  ComputeType<To> operator()(From x) const {
    if constexpr (Complex<From> && Complex<To>) {
      return static_cast<To>(x);
    } else if constexpr (Complex<From>) {
      return (*this)(x.real());
    } else if constexpr (Complex<To>) {
      return static_cast<To::value_type>(x);
    } else if constexpr (std::floating_point<From> && kIntegerTypes.contains(kDTypeOf<To>)) {
      return ToInteger<To>(x);
    } else {
      return static_cast<ComputeType<To>>(x);
    }
  }
};

// The bits in the significand of T, or of its parts; 0 for integers.
template <typename T>
constexpr int kPrecision =
    std::integral<T> ? 0 : std::numeric_limits<typename Eigen::NumTraits<T>::Real>::digits;

// Drops the bits that To has no room for, instead of rounding.
template <typename To>
struct Truncate {
  template <std::floating_point From>
  static From Chop(From x) {
    using Bits = std::conditional_t<sizeof(From) == 4, uint32_t, uint64_t>;
    constexpr Bits kMask = ~Bits{0} << (kPrecision<From> - kPrecision<To>);
    return std::isnan(x) ? x : std::bit_cast<From>(std::bit_cast<Bits>(x) & kMask);
  }

  template <typename From>
  ComputeType<To> operator()(From x) const {
    if constexpr (Complex<From>) {
      return Convert<To>{}(From(Chop(x.real()), Chop(x.imag())));
    } else {
      return Convert<To>{}(Chop(x));
    }
  }
};

// The commonest casts of 16-bit floats, to and from float32, need no tile in between.
absl::Status WidenOrNarrow(PrepareContext& c) {
  return c.Run([from = c.input_type(0), to = c.output_type(0),
                count = c.shape(0).num_elements()](const RunContext& io) {
    io.ParallelFor(count, 0.04, [&](int64_t begin, int64_t end, int) {
      if (to == DType::kFloat32) {
        simd::Widen(from, io.in<uint16_t>(0) + begin, end - begin, io.out<float>(0) + begin);
      } else {
        simd::Narrow(to, io.in<float>(0) + begin, end - begin, io.out<uint16_t>(0) + begin);
      }
    });
  });
}

struct Cast {
  bool truncate = false;

  absl::Status Prepare(PrepareContext& c) const {
    if (c.input_type(0) == c.output_type(0)) {
      c.Alias(0, 0, c.shape(0));
      return absl::OkStatus();
    }
    if (!kCastTypes.contains(c.input_type(0)) || !kCastTypes.contains(c.output_type(0))) {
      return InvalidArgument("cannot cast ", c.input_type(0), " to ", c.output_type(0));
    }
    c.SetOutput(0, c.shape(0));
    if (!c.NeedsKernel()) return absl::OkStatus();
    if ((simd::kHalfTypes.contains(c.input_type(0)) && c.output_type(0) == DType::kFloat32) ||
        (simd::kHalfTypes.contains(c.output_type(0)) && c.input_type(0) == DType::kFloat32 &&
         !truncate)) {
      return WidenOrNarrow(c);
    }
    ElementKernel kernel = {};
    TENON_RETURN_IF_ERROR(VisitType<kCastTypes>(c.input_type(0), [&]<typename From>() {
      return VisitType<kCastTypes>(c.output_type(0), [&]<typename To>() {
        kernel = KernelFor<From, To>();
        return absl::OkStatus();
      });
    }));
    return RunBroadcast(c, kernel);
  }

  template <typename From, typename To>
  ElementKernel KernelFor() const {
    // TensorFlow rounds between the two 16-bit types either way.
    if constexpr (kPrecision<To> > 0 && kPrecision<To> < kPrecision<From> && sizeof(From) > 2) {
      if (truncate) return KernelOf<FloatFunction::kNone, Truncate<To>, To, From>();
    }
    return KernelOf<FloatFunction::kNone, Convert<ComputeType<To>>, To, From>();
  }
};

}  // namespace

void RegisterCast(OpRegistry& ops) {
  ops.Add("Cast", "SrcT -> DstT", Cast{}).Attr("Truncate", &Cast::truncate);
}

}  // namespace tenon
