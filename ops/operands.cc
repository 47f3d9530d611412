#include "ops/operands.h"

#include <algorithm>

namespace tenon {

absl::StatusOr<Tensor> Int64Operand(const ComputeContext& c, int operand) {
  const Tensor& given = c.input(operand);
  if (given.dtype() == DType::kInt64) return given;
  TENON_ASSIGN_OR_RETURN(Tensor wide,
                         Tensor::Allocate(DType::kInt64, given.shape(), c.allocator()));
  std::ranges::copy(given.values<int32_t>(), wide.mutable_data<int64_t>());
  return wide;
}

absl::StatusOr<Ints> ReadPaddings(PrepareContext& c, int index, const char* name, int64_t axes) {
  if (!MayBeEqual(c.shape(index), {axes, 2})) {
    return InvalidArgument(name, " must be a pair for each of ", axes, " axes, but has the shape ",
                           c.shape(index));
  }
  TENON_ASSIGN_OR_RETURN(Ints paddings, c.ReadInts(index));
  for (const int64_t size : paddings) {
    if (size < 0) return InvalidArgument(name, " must not be negative, but hold ", size);
  }
  return paddings;
}

bool NeedsCheckingKernel(const PrepareContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    if (!c.shape(i).IsFullyKnown()) return false;
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    if (!c.output_shape(i).IsValid()) return false;
  }
  return true;
}

}  // namespace tenon
