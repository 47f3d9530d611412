// From an element type known at run time to a C++ type.
#ifndef TENON_OPS_VISIT_TYPE_H_
#define TENON_OPS_VISIT_TYPE_H_

#include <complex>
#include <string_view>

#include "Eigen/Core"
#include "tenon/dtype.h"
#include "tenon/status.h"

namespace tenon {

using Float16 = Eigen::half;
using Bfloat16 = Eigen::bfloat16;

template <>
inline constexpr DType kDTypeOf<Float16> = DType::kFloat16;
template <>
inline constexpr DType kDTypeOf<Bfloat16> = DType::kBfloat16;

namespace internal {

template <TypeSet kTypes, typename T, typename... Rest, typename Visitor>
absl::Status VisitAmong(DType dtype, const Visitor& visitor) {
  if constexpr (kTypes.contains(kDTypeOf<T>)) {
    if (dtype == kDTypeOf<T>) return visitor.template operator()<T>();
  }
  if constexpr (sizeof...(Rest) > 0) {
    return VisitAmong<kTypes, Rest...>(dtype, visitor);
  } else {
    return InvalidArgument("takes ", kTypes, ", but not ", dtype);
  }
}

}  // namespace internal

// Calls `visitor`, such as `[&]<typename T>() -> absl::Status {...}`, with the C++ type of `dtype`.
// It is instantiated for kTypes alone.
template <TypeSet kTypes, typename Visitor>
absl::Status VisitType(DType dtype, const Visitor& visitor) {
  return internal::VisitAmong<kTypes, float, int32_t, int64_t, bool, double, Float16, Bfloat16,
                              int8_t, int16_t, uint8_t, uint16_t, uint32_t, uint64_t,
                              std::complex<float>, std::complex<double>, std::string_view>(dtype,
                                                                                           visitor);
}

}  // namespace tenon

#endif  // TENON_OPS_VISIT_TYPE_H_
