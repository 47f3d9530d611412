// Changing the type of numbers without changing their values.
#ifndef TENON_TOOLS_TENSOR_FILES_NUMBERS_H_
#define TENON_TOOLS_TENSOR_FILES_NUMBERS_H_

#include <complex>
#include <cstdint>

#include "tenon/tensor.h"

namespace tenon {

// Holds any element of kNumberTypes exactly.
using Number = std::complex<long double>;

// `tensor` is of kNumberTypes.
Number GetNumber(const Tensor& tensor, int64_t index);

enum class Rounding { kForbidden, kToNearest };

// Says whether the element can be `value`. Only floats are ever rounded, and never to infinity.
bool SetNumber(Tensor& tensor, int64_t index, Number value, Rounding rounding);

// `tensor` as `dtype`, if no value changes or if it goes from double to float. Booleans and strings
// are not numbers.
absl::StatusOr<Tensor> ConvertTensor(const Tensor& tensor, DType dtype);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_NUMBERS_H_
