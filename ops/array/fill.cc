// Ops that write one value many times.
#include "ops/array/array_ops.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

constexpr TypeSet kTypesWithOne = kDataTypes - TypeSet{DType::kString};

absl::Status Fill(PrepareContext& c) {
  if (!MayBeEqual(c.shape(1), {1})) TENON_RETURN_IF_ERROR(CheckRank("value", c.shape(1), 0));
  TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(0));
  c.SetOutput(0, std::move(shape));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return c.Run([dtype = c.output_type(0), count = c.output_shape(0).num_elements()](
                   const RunContext& io) { FillElements(io, dtype, io.in(1), count, io.out(0)); });
}

// The result has the operand's shape, and `element` throughout.
absl::Status FillLike(PrepareContext& c, const std::byte* element) {
  c.SetOutput(0, c.shape(0));
  return FillWith(c, element);
}

// Zeros, whether or not `init` asks for them.
absl::Status Empty(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("shape", c.shape(0), 1));
  TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(0));
  c.SetOutput(0, std::move(shape));
  return FillWith(c, kZeroElement);
}

absl::Status ZerosLike(PrepareContext& c) { return FillLike(c, kZeroElement); }

struct OnesLike {
  Tensor one;

  absl::Status Init(InitContext& c) {
    return VisitType<kTypesWithOne>(c.output_type(0), [&]<typename T>() {
      one = Tensor::Scalar(static_cast<T>(1));
      return absl::OkStatus();
    });
  }
  absl::Status Prepare(PrepareContext& c) const { return FillLike(c, one.data()); }
};

// Copies the operand into the middle of the result, and fills only what lies around it.
struct PadKernel {
  DType dtype;
  bool has_value;
  Shape input;
  Shape output;
  Ints before;

  void operator()(const RunContext& io) const {
    const std::byte* value = has_value ? io.in(2) : kZeroElement;
    const Ints strides = DenseStrides(output);
    std::byte* corner = io.out(0);
    // Fills `size` places on `axis` from `first`, within the operand's extent on earlier axes.
    const auto fill_margin = [&](int axis, int64_t first, int64_t size) {
      if (size == 0) return;
      StridedCopy fill(dtype);
      fill.AddAxis(size * strides[axis], 0);
      for (int outer = axis - 1; outer >= 0; --outer) fill.AddAxis(input[outer], 0, strides[outer]);
      fill.Run(io, value, corner + first * strides[axis] * SizeOf(dtype));
    };
    for (int axis = 0; axis < input.rank(); ++axis) {
      const int64_t end = before[axis] + input[axis];
      fill_margin(axis, 0, before[axis]);
      fill_margin(axis, end, output[axis] - end);
      if (input[axis] == 0) return;
      corner += before[axis] * strides[axis] * SizeOf(dtype);
    }
    StridedCopy copy(dtype);
    for (int axis = input.rank() - 1; axis >= 0; --axis) {
      copy.AddAxis(input[axis], input.Product(axis + 1, input.rank()), strides[axis]);
    }
    copy.Run(io, io.in(0), corner);
  }
};

absl::Status Pad(PrepareContext& c) {
  const Shape& input = c.shape(0);
  const bool has_value = c.num_inputs() == 3;
  if (has_value) TENON_RETURN_IF_ERROR(CheckRank("constant_values", c.shape(2), 0));
  if (!c.CanRead(1)) c.SetOutput(0, UnknownSizes(input.rank()));
  TENON_ASSIGN_OR_RETURN(const Ints paddings, ReadPaddings(c, 1, "paddings", input.rank()));
  Shape output = input;
  Ints before(input.rank());
  for (int axis = 0; axis < input.rank(); ++axis) {
    before[axis] = paddings[2 * axis];
    output[axis] = AddSizes(input[axis], AddSizes(before[axis], paddings[2 * axis + 1]));
  }
  c.SetOutput(0, output);
  if (output == input) c.Alias(0, 0, output);
  if (!c.NeedsKernel()) return absl::OkStatus();
  return c.Run(PadKernel{c.input_type(0), has_value, input, std::move(output), std::move(before)});
}

}  // namespace

void RegisterFillOps(OpRegistry& ops) {
  ops.Add("Empty", "const int32 -> dtype", Empty);
  ops.Add("Fill", "const index, T -> T", Fill);
  ops.Add("ZerosLike", "T -> T", ZerosLike);
  ops.Add("OnesLike", "T -> T", OnesLike{}).Where("T", kTypesWithOne);
  ops.Add("Pad", "T, const index -> T", Pad);
  ops.Add("PadV2", "T, const index, T -> T", Pad);
}

}  // namespace tenon
