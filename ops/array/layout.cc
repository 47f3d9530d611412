// Ops that reorder or repeat all of their operand's elements.
#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/strided_copy.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Negates the imaginary parts of `count` complex numbers.
template <typename Part>
void Conjugate(std::byte* numbers, int64_t count) {
  auto* parts = reinterpret_cast<Part*>(numbers);
  for (int64_t i = 0; i < count; ++i) parts[2 * i + 1] = -parts[2 * i + 1];
}

template <bool kConjugates>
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
  if (kConjugates && kComplexTypes.contains(c.input_type(0))) {
    const auto conjugate =
        c.input_type(0) == DType::kComplex64 ? Conjugate<float> : Conjugate<double>;
    return c.Run([copy, conjugate, count = input.num_elements()](const RunContext& io) {
      copy.Run(io, io.in(0), io.out(0));
      conjugate(io.out(0), count);
    });
  }
  return AliasOrCopy(c, 0, std::move(copy));
}

// `reversed` has a bit for each axis.
absl::Status ReverseAxes(PrepareContext& c, uint64_t reversed) {
  const Shape& input = c.shape(0);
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

absl::Status Reverse(PrepareContext& c) {
  const Shape& input = c.shape(0);
  c.SetOutput(0, input);
  if (input.rank() > 0) TENON_RETURN_IF_ERROR(CheckEntryPerAxis("dims", c.shape(1), input));
  TENON_ASSIGN_OR_RETURN(const Tensor* const dims, c.Read(1));
  uint64_t reversed = 0;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (dims->data<bool>()[axis]) reversed |= uint64_t{1} << axis;
  }
  return ReverseAxes(c, reversed);
}

absl::Status ReverseV2(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("axis", c.shape(1), 1));
  c.SetOutput(0, input);
  if (input.rank() == 0) c.Alias(0, 0, input);
  // An input that is empty, or may yet be, takes any axes.
  if (input.rank() == 0 || input.num_elements() <= 0) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(Ints axes, c.ReadInts(1));
  TENON_ASSIGN_OR_RETURN(const uint64_t reversed, NormalizeDistinctAxes(axes, input.rank()));
  return ReverseAxes(c, reversed);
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
  ops.Add("Transpose", "T, const index -> T", Transpose<false>).MovesElements();
  ops.Add("ConjugateTranspose", "T, const index -> T", Transpose<true>);
  ops.Add("Reverse", "T, const bool -> T", Reverse);
  ops.Add("ReverseV2", "T, const index -> T", ReverseV2).MovesElements();
  ops.Add("Tile", "T, const index -> T", Tile).MovesElements();
  ops.Add("BroadcastTo", "T, const index -> T", BroadcastTo).MovesElements();
}

}  // namespace tenon
