// Ops that reorder or repeat all of their operand's elements.
#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/strided_copy.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

absl::Status Transpose(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("perm", c.shape(1), input));
  if (!c.CanRead(1)) c.SetOutput(0, UnknownSizes(input.rank()));
  TENON_ASSIGN_OR_RETURN(Ints permutation, c.ReadInts(1));
  TENON_RETURN_IF_ERROR(NormalizeDistinctAxes(permutation, input.rank()).status());
  Shape output;
  for (int64_t axis : permutation) output.Append(input[axis]);
  c.SetOutput(0, output);
  if (!c.NeedsKernel()) return absl::OkStatus();

  const Ints strides = DenseStrides(input);
  StridedCopy copy(c.input_type(0));
  for (int axis = input.rank() - 1; axis >= 0; --axis) {
    copy.AddAxis(output[axis], strides[permutation[axis]]);
  }
  return AliasOrCopy(c, 0, std::move(copy));
}

absl::Status Reverse(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("axis", c.shape(1), 1));
  c.SetOutput(0, input);
  if (input.rank() == 0) c.Alias(0, 0, input);
  if (input.rank() == 0 || input.num_elements() == 0) return absl::OkStatus();  // For any axes.
  TENON_ASSIGN_OR_RETURN(Ints axes, c.ReadInts(1));
  TENON_ASSIGN_OR_RETURN(const uint64_t reversed, NormalizeDistinctAxes(axes, input.rank()));
  if (!c.NeedsKernel()) return absl::OkStatus();

  StridedCopy copy(c.input_type(0));
  int64_t offset = 0;
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    const bool backwards = (reversed >> axis & 1) != 0;
    copy.AddAxis(input[axis], backwards ? -stride : stride);
    if (backwards) offset += (input[axis] - 1) * stride;
  }
  return AliasOrCopy(c, 0, std::move(copy), offset);
}

absl::Status Tile(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("multiples", c.shape(1), input));
  if (!c.CanRead(1)) c.SetOutput(0, UnknownSizes(input.rank()));
  TENON_ASSIGN_OR_RETURN(const Shape multiples, c.ReadShape(1));
  Shape output = input;
  for (int axis = 0; axis < input.rank(); ++axis) {
    output[axis] = MultiplySizes(input[axis], multiples[axis]);
  }
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();

  StridedCopy copy(c.input_type(0));
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    copy.AddAxis(input[axis], stride);
    copy.AddAxis(multiples[axis], 0);
  }
  return AliasOrCopy(c, 0, std::move(copy));
}

absl::Status BroadcastTo(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("shape", c.shape(1), 1));
  TENON_ASSIGN_OR_RETURN(Shape output, c.ReadShape(1));
  const int added = output.rank() - input.rank();
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (added < 0 || (input[axis] != 1 && !MayBeEqual(input[axis], output[added + axis]))) {
      return InvalidArgument("cannot broadcast ", input, " to ", output);
    }
    if (IsKnown(input[axis]) && input[axis] != 1) output[added + axis] = input[axis];
  }
  c.SetOutput(0, output);
  if (!c.NeedsKernel()) return absl::OkStatus();

  StridedCopy copy(c.input_type(0));
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    copy.AddAxis(output[added + axis], input[axis] == 1 ? 0 : stride);
  }
  copy.AddAxis(output.Product(0, added), 0);
  return AliasOrCopy(c, 0, std::move(copy));
}

}  // namespace

void RegisterLayoutOps(OpRegistry& ops) {
  ops.Add("Transpose", "T, const index -> T", Transpose).MovesElements();
  ops.Add("ReverseV2", "T, const index -> T", Reverse).MovesElements();
  ops.Add("Tile", "T, const index -> T", Tile).MovesElements();
  ops.Add("BroadcastTo", "T, const index -> T", BroadcastTo).MovesElements();
}

}  // namespace tenon
