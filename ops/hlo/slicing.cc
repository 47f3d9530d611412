// Slices whose starts are data, and padding between elements.
#include <algorithm>

#include "ops/engines/strided_copy.h"
#include "ops/hlo/hlo_ops.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// A box inside a larger tensor. A start at which it would not fit moves until it does.
class Box {
 public:
  Box(DType dtype, const Shape& whole, const Shape& box) : strides_(DenseStrides(whole)) {
    for (int axis = 0; axis < whole.rank(); ++axis) {
      last_starts_.push_back(whole[axis] - box[axis]);
      strides_[axis] *= static_cast<int64_t>(SizeOf(dtype));
    }
  }

  int64_t ByteOffset(const int64_t* starts) const {
    int64_t offset = 0;
    for (size_t axis = 0; axis < strides_.size(); ++axis) {
      offset += std::clamp<int64_t>(starts[axis], 0, last_starts_[axis]) * strides_[axis];
    }
    return offset;
  }

 private:
  Ints strides_;
  Ints last_starts_;
};

absl::Status CheckFits(const Shape& box, const Shape& whole) {
  const auto fits = [](int64_t size, int64_t room) { return !IsKnown(room) || size <= room; };
  if (std::ranges::equal(box, whole, fits)) return absl::OkStatus();
  return InvalidArgument("a slice of the shape ", box, " does not fit in ", whole);
}

// _HloDynamicSlice(x, starts, sizes)
absl::Status PrepareDynamicSlice(PrepareContext& c) {
  const Shape& whole = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("start_indices", c.shape(1), whole));
  TENON_ASSIGN_OR_RETURN(const Shape sizes, c.ReadShape(2));
  TENON_RETURN_IF_ERROR(CheckFits(sizes, whole));
  c.SetOutput(0, sizes);
  if (!c.NeedsKernel()) return absl::OkStatus();
  const Ints strides = DenseStrides(whole);
  StridedCopy copy(c.input_type(0));
  for (int axis = whole.rank() - 1; axis >= 0; --axis) copy.AddAxis(sizes[axis], strides[axis]);
  return c.Run([copy, box = Box(c.input_type(0), whole, sizes)](const RunContext& io) {
    copy.Run(io, io.in(0) + box.ByteOffset(io.in<int64_t>(1)), io.out(0));
  });
}

// _HloDynamicUpdateSlice(x, update, starts)
absl::Status PrepareDynamicUpdateSlice(PrepareContext& c) {
  const Shape& whole = c.shape(0);
  const Shape& update = c.shape(1);
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("start_indices", c.shape(2), whole));
  TENON_RETURN_IF_ERROR(CheckFits(update, whole));
  if (update.num_elements() == 0) {
    c.Alias(0, 0, whole);
    return absl::OkStatus();
  }
  c.SetOutput(0, whole);
  if (!c.NeedsKernel()) return absl::OkStatus();
  c.MayOverwrite(0, 0);
  const Ints from = DenseStrides(update);
  const Ints to = DenseStrides(whole);
  StridedCopy copy(c.input_type(0));
  for (int axis = whole.rank() - 1; axis >= 0; --axis) {
    copy.AddAxis(update[axis], from[axis], to[axis]);
  }
  return c.Run([copy, box = Box(c.input_type(0), whole, update),
                bytes = whole.num_elements() * SizeOf(c.input_type(0))](const RunContext& io) {
    std::byte* target = io.out(0) + box.ByteOffset(io.in<int64_t>(2));
    if (io.out(0) != io.in(0)) CopyInParallel(io, io.in(0), io.out(0), bytes);
    if (target != io.in(1)) copy.Run(io, io.in(1), target);
  });
}

// Along one axis, element i of the operand lands at `low + i * step`.
struct PaddedAxis {
  // Wide enough that no sum or product of sizes and paddings overflows.
  using Wide = __int128_t;

  PaddedAxis(int64_t input, int64_t low, int64_t high, int64_t interior) {
    const Wide distance = Wide{interior} + 1;
    const Wide total = (input == 0 ? 0 : (input - 1) * distance + 1) + low + high;
    size = static_cast<int64_t>(std::clamp<Wide>(total, -1, kTooLarge));
    const Wide skipped = low >= 0 ? 0 : (distance - 1 - low) / distance;
    const Wide place = low + skipped * distance;
    if (skipped >= input || place >= size) return;
    first = static_cast<int64_t>(skipped);
    target = static_cast<int64_t>(place);
    count = static_cast<int64_t>(std::min(input - skipped, (size - 1 - place) / distance + 1));
    if (count > 1) step = interior + 1;
  }

  int64_t size;       // Of the result; negative if too much is cut off.
  int64_t first = 0;  // The run of the operand's elements that lands inside the result.
  int64_t count = 0;
  int64_t target = 0;
  int64_t step = 1;
};

// _HloPad(x, value, low, high, interior). Negative padding at an edge cuts elements off.
absl::Status PreparePad(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("the padding value", c.shape(1), 0));
  for (const int operand : {2, 3, 4}) {
    TENON_RETURN_IF_ERROR(CheckEntryPerAxis("padding", c.shape(operand), input));
  }
  if (!c.CanRead(2) || !c.CanRead(3) || !c.CanRead(4)) {
    c.SetOutput(0, UnknownSizes(input.rank()));
    return absl::OkStatus();
  }
  TENON_ASSIGN_OR_RETURN(const Ints low, c.ReadInts(2));
  TENON_ASSIGN_OR_RETURN(const Ints high, c.ReadInts(3));
  TENON_ASSIGN_OR_RETURN(const Ints interior, c.ReadInts(4));
  Shape shape = input;
  absl::InlinedVector<PaddedAxis, 4> axes;
  for (int i = 0; i < input.rank(); ++i) {
    if (interior[i] < 0) return InvalidArgument("interior padding ", interior[i], " is negative");
    if (!IsKnown(input[i])) {
      if (low[i] != 0 || high[i] != 0 || interior[i] != 0) shape[i] = kUnknownSize;
      continue;
    }
    shape[i] = axes.emplace_back(input[i], low[i], high[i], interior[i]).size;
    if (shape[i] < 0) {
      return InvalidArgument("padding of ", low[i], " and ", high[i], " cuts more from axis ", i,
                             " of ", input, " than it has");
    }
  }
  c.SetOutput(0, shape);
  if (!c.NeedsKernel()) return absl::OkStatus();

  const DType dtype = c.input_type(0);
  const Ints from = DenseStrides(input);
  const Ints to = DenseStrides(shape);
  const bool copies = std::ranges::find(axes, 0, &PaddedAxis::count) == axes.end();
  StridedCopy copy(dtype);
  int64_t source = 0;
  int64_t target = 0;
  for (int i = input.rank() - 1; copies && i >= 0; --i) {
    copy.AddAxis(axes[i].count, from[i], to[i] * axes[i].step);
    source += axes[i].first * from[i];
    target += axes[i].target * to[i];
  }
  return c.Run([=, count = shape.num_elements()](const RunContext& io) {
    FillElements(io, dtype, io.in(1), count, io.out(0));
    if (copies) copy.Run(io, io.in(0) + source * SizeOf(dtype), io.out(0) + target * SizeOf(dtype));
  });
}

}  // namespace

void RegisterHloSlicing(OpRegistry& ops) {
  ops.Add("_HloDynamicSlice", "T, int64, const int64 -> T", PrepareDynamicSlice);
  ops.Add("_HloDynamicUpdateSlice", "T, T, int64 -> T", PrepareDynamicUpdateSlice);
  ops.Add("_HloPad", "T, T, const int64, const int64, const int64 -> T", PreparePad);
}

}  // namespace tenon
