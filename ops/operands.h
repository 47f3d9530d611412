// Reading operands.
#ifndef TENON_OPS_OPERANDS_H_
#define TENON_OPS_OPERANDS_H_

#include <cstdint>

#include "ops/sizes.h"
#include "tenon/op_context.h"

namespace tenon {

// These let a dynamic op and its shape rule share their checks.
inline const Shape& OperandShape(const PrepareContext& c, int index) { return c.shape(index); }
inline const Shape& OperandShape(const ComputeContext& c, int index) {
  return c.input(index).shape();
}

// T must be the element type. `name` is the operand's, for the error.
template <typename T>
absl::StatusOr<T> ScalarOf(const char* name, const Tensor& operand) {
  TENON_RETURN_IF_ERROR(CheckRank(name, operand.shape(), 0));
  return *operand.data<T>();
}

// An element of an int32 or int64 operand.
inline int64_t IndexAt(DType dtype, const std::byte* indices, int64_t position) {
  return dtype == DType::kInt32 ? reinterpret_cast<const int32_t*>(indices)[position]
                                : reinterpret_cast<const int64_t*>(indices)[position];
}
inline int64_t IndexAt(const Tensor& indices, int64_t position) {
  return IndexAt(indices.dtype(), indices.data(), position);
}

// An int32 or int64 operand, as int64.
absl::StatusOr<Tensor> Int64Operand(const ComputeContext& c, int operand);

// Reads a pair of sizes for each of `axes` axes. `name` is the operand's, for the error.
absl::StatusOr<Ints> ReadPaddings(PrepareContext& c, int index, const char* name, int64_t axes);

// Like PrepareContext::NeedsKernel, but also true when the kernel has nothing to write and only
// operands to check. Every result must be set.
bool NeedsCheckingKernel(const PrepareContext& c);

}  // namespace tenon

#endif  // TENON_OPS_OPERANDS_H_
