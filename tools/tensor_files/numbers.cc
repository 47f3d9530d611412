#include "tools/tensor_files/numbers.h"

#include <bit>
#include <cmath>
#include <iomanip>
#include <limits>
#include <type_traits>

#include "ops/visit_type.h"
#include "tools/tensor_files/budget.h"

namespace tenon {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "Number must hold any int64");

// The 16-bit floats convert only to and from float.
template <typename T>
using BuiltIn = std::conditional_t<std::is_arithmetic_v<T>, T, float>;

template <typename T>
long double Widen(T value) {
  return static_cast<BuiltIn<T>>(value);
}

// On the way to a 16-bit float. An inexact value gets an odd last bit, so that it cannot become a
// tie for the second rounding.
float RoundToOdd(long double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || std::bit_cast<uint32_t>(nearest) % 2 == 1) return nearest;
  return std::nexttoward(nearest, value);
}

template <typename T>
bool Narrow(long double value, Rounding rounding, T& result) {
  if constexpr (std::is_integral_v<T>) {
    if (!(value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max())) {
      return false;
    }
    result = static_cast<T>(value);
    return Widen(result) == value;
  } else {
    result = static_cast<T>(sizeof(T) == 2 ? RoundToOdd(value) : static_cast<BuiltIn<T>>(value));
    if (Widen(result) == value || std::isnan(value)) return true;
    return rounding == Rounding::kToNearest && std::isfinite(Widen(result));
  }
}

bool IsDoubleToFloat(DType from, DType to) {
  return (from == DType::kFloat64 || from == DType::kComplex128) &&
         (to == DType::kFloat32 || to == DType::kComplex64);
}

}  // namespace

Number GetNumber(const Tensor& tensor, int64_t index) {
  Number number;
  VisitType<kNumberTypes>(tensor.dtype(), [&]<typename T>() {
    const T element = tensor.data<T>()[index];
    if constexpr (kComplexTypes.contains(kDTypeOf<T>)) {
      number = element;
    } else {
      number = Widen(element);
    }
    return absl::OkStatus();
  }).IgnoreError();
  return number;
}

bool SetNumber(Tensor& tensor, int64_t index, Number value, Rounding rounding) {
  bool fits = false;
  VisitType<kNumberTypes>(tensor.dtype(), [&]<typename T>() {
    T& element = tensor.mutable_data<T>()[index];
    if constexpr (kComplexTypes.contains(kDTypeOf<T>)) {
      typename T::value_type real = 0;
      typename T::value_type imag = 0;
      fits = Narrow(value.real(), rounding, real) && Narrow(value.imag(), rounding, imag);
      element = {real, imag};
    } else {
      fits = value.imag() == 0 && Narrow(value.real(), rounding, element);
    }
    return absl::OkStatus();
  }).IgnoreError();
  return fits;
}

absl::StatusOr<Tensor> ConvertTensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  // numpy makes an empty list float64, whatever it was meant to hold.
  const bool empty = tensor.num_elements() == 0;
  if (!empty && !(kNumberTypes.contains(tensor.dtype()) && kNumberTypes.contains(dtype))) {
    return InvalidArgument("expected ", dtype, ", but got ", tensor);
  }
  const Rounding rounding =
      IsDoubleToFloat(tensor.dtype(), dtype) ? Rounding::kToNearest : Rounding::kForbidden;
  TENON_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(dtype, tensor.shape(), MachineBudget()));
  for (int64_t i = 0, count = tensor.num_elements(); i < count; ++i) {
    const Number value = GetNumber(tensor, i);
    if (SetNumber(result, i, value, rounding)) continue;
    const auto every_digit = std::setprecision(std::numeric_limits<uint64_t>::digits10 + 1);
    return InvalidArgument("expected ", dtype, ", but got ", tensor, ", whose value ",
                           value.imag() == 0 ? Cat(every_digit, value.real()) : Cat(value),
                           " would change");
  }
  return result;
}

}  // namespace tenon
