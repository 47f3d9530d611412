// Ops that roll or mirror parts of an axis.
#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/piecewise_copy.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

absl::Status RunPieces(PrepareContext& c, PiecewiseCopy copy) {
  return c.Run(
      [copy = std::move(copy)](const RunContext& io) { copy.Copy(io, io.in(0), io.out(0)); });
}

absl::Status Roll(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckHasAxes("input", input));
  if (c.shape(1).rank() > 1 || !MayBeEqual(c.shape(1), c.shape(2))) {
    return InvalidArgument("shift and axis must be scalars or vectors of one length, but are ",
                           c.shape(1), " and ", c.shape(2));
  }
  c.SetOutput(0, input);
  TENON_ASSIGN_OR_RETURN(const Ints shifts, c.ReadInts(1));
  TENON_ASSIGN_OR_RETURN(const Ints axes, c.ReadInts(2));
  Ints totals(input.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(axes[i], input.rank()));
    const int64_t size = std::max<int64_t>(input[axis], 1);
    totals[axis] = (totals[axis] + shifts[i] % size + size) % size;
  }
  if (!c.NeedsKernel()) return absl::OkStatus();

  PiecewiseCopy copy(c.input_type(0));
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    const int64_t wrapped = totals[axis];
    const int64_t rest = input[axis] - wrapped;
    copy.AddAxis({{wrapped, {rest * stride, stride}, {0, stride}},
                  {rest, {0, stride}, {wrapped * stride, stride}}});
  }
  return RunPieces(c, std::move(copy));
}

struct MirrorPad {
  bool repeats_edge = false;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    if (!c.CanRead(1)) c.SetOutput(0, UnknownSizes(input.rank()));
    TENON_ASSIGN_OR_RETURN(const Ints paddings, ReadPaddings(c, 1, "paddings", input.rank()));
    const int64_t skipped = repeats_edge ? 0 : 1;
    Shape output = input;
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int64_t widest = std::max(paddings[2 * axis], paddings[2 * axis + 1]);
      if (IsKnown(input[axis]) && widest > input[axis] - skipped) {
        return InvalidArgument("axis ", axis, " of ", input, " is too short to mirror ", widest,
                               " elements");
      }
      output[axis] = AddSizes(input[axis], AddSizes(paddings[2 * axis], paddings[2 * axis + 1]));
    }
    c.SetOutput(0, output);
    if (output == input) c.Alias(0, 0, output);
    if (!c.NeedsKernel()) return absl::OkStatus();

    PiecewiseCopy copy(c.input_type(0));
    int64_t from = 1;
    int64_t to = 1;
    for (int axis = input.rank() - 1; axis >= 0; from *= input[axis], to *= output[axis--]) {
      const int64_t before = paddings[2 * axis];
      const int64_t size = input[axis];
      copy.AddAxis({{before, {(before - 1 + skipped) * from, -from}, {0, to}},
                    {size, {0, from}, {before * to, to}},
                    {paddings[2 * axis + 1],
                     {(size - 1 - skipped) * from, -from},
                     {(before + size) * to, to}}});
    }
    return RunPieces(c, std::move(copy));
  }
};

struct ReverseSequenceKernel {
  DType dtype;
  DType length_type;
  Shape shape;
  Ints strides;
  int batch_axis;
  int sequence_axis;

  // Copies `count` steps of one sequence, which start at `from` and `to`.
  void CopySteps(const RunContext& io, int64_t batch, int64_t count, int64_t from,
                 int64_t direction, int64_t to) const {
    if (count == 0 || shape.num_elements() == 0) return;
    StridedCopy copy(dtype);
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      if (axis == sequence_axis) {
        copy.AddAxis(count, direction * strides[axis], strides[axis]);
      } else if (axis != batch_axis) {
        copy.AddAxis(shape[axis], strides[axis], strides[axis]);
      }
    }
    const auto offset_of = [&](int64_t step) {
      return (batch * strides[batch_axis] + step * strides[sequence_axis]) * SizeOf(dtype);
    };
    copy.Run(io, io.in(0) + offset_of(from), io.out(0) + offset_of(to));
  }

  absl::Status operator()(const RunContext& io) const {
    const int64_t steps = shape[sequence_axis];
    for (int64_t i = 0; i < shape[batch_axis]; ++i) {
      const int64_t length = IndexAt(length_type, io.in(1), i);
      if (length < 0 || length > steps) {
        return InvalidArgument("seq_lengths[", i, "] = ", length, " is not in [0, ", steps, "]");
      }
      CopySteps(io, i, length, length - 1, -1, 0);
      CopySteps(io, i, steps - length, length, 1, length);
    }
    return absl::OkStatus();
  }
};

struct ReverseSequence {
  int64_t seq_dim = 0;
  int64_t batch_dim = 0;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    if (std::min(seq_dim, batch_dim) < 0 || std::max(seq_dim, batch_dim) >= input.rank() ||
        seq_dim == batch_dim) {
      return InvalidArgument("seq_dim ", seq_dim, " and batch_dim ", batch_dim,
                             " must be two axes of ", input);
    }
    const int batch_axis = static_cast<int>(batch_dim);
    if (!MayBeEqual(c.shape(1), {input[batch_axis]})) {
      return InvalidArgument("seq_lengths ", c.shape(1), " does not match axis ", batch_axis,
                             " of ", input);
    }
    c.SetOutput(0, input);
    if (!NeedsCheckingKernel(c)) return absl::OkStatus();
    return c.Run(ReverseSequenceKernel{c.input_type(0), c.input_type(1), input, DenseStrides(input),
                                       batch_axis, static_cast<int>(seq_dim)});
  }
};

}  // namespace

void RegisterShiftOps(OpRegistry& ops) {
  ops.Add("Roll", "T, const index, const index -> T", Roll);
  ops.Add("MirrorPad", "T, const index -> T", MirrorPad{})
      .Attr("mode", &MirrorPad::repeats_edge, {{"REFLECT", false}, {"SYMMETRIC", true}})
      .Required();
  ops.Add("ReverseSequence", "T, index -> T", ReverseSequence{})
      .Attr("seq_dim", &ReverseSequence::seq_dim)
      .Required()
      .Attr("batch_dim", &ReverseSequence::batch_dim);
}

}  // namespace tenon
