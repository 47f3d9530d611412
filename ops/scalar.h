// Scalar operands of dynamic ops.
#ifndef TENON_OPS_SCALAR_H_
#define TENON_OPS_SCALAR_H_

#include "ops/sizes.h"
#include "tenon/tensor.h"

namespace tenon {

// T must be the element type. `name` is the operand's, for the error.
template <typename T>
absl::StatusOr<T> ScalarOf(const char* name, const Tensor& operand) {
  TENON_RETURN_IF_ERROR(CheckRank(name, operand.shape(), 0));
  return *operand.data<T>();
}

}  // namespace tenon

#endif  // TENON_OPS_SCALAR_H_
