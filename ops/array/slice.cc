// Ops that take one regular part of their operand.
#include <algorithm>
#include <bit>
#include <optional>

#include "ops/array/array_ops.h"
#include "ops/array/strided_slice.h"
#include "ops/engines/strided_copy.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// A vector operand, of which the compiler may know only some entries.
class Entries {
 public:
  absl::Status Read(PrepareContext& c, int index) {
    complete_ = c.CanRead(index);
    TENON_ASSIGN_OR_RETURN(values_, complete_ ? c.ReadInts(index) : c.ReadSizes(index));
    return absl::OkStatus();
  }

  int size() const { return static_cast<int>(values_.size()); }
  std::optional<int64_t> operator[](int index) const {
    const int64_t value = values_.data()[index];
    return complete_ || value >= -1 ? std::optional(value) : std::nullopt;
  }

 private:
  Ints values_;
  bool complete_ = false;
};

// The places taken on one axis.
struct Range {
  int64_t first = 0;
  int64_t count = kUnknownSize;
  int64_t step = 1;
};
using Ranges = absl::InlinedVector<Range, 6>;

absl::Status TakeRanges(PrepareContext& c, const Ranges& ranges, Shape output) {
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();
  const Shape& input = c.shape(0);
  StridedCopy copy(c.input_type(0));
  int64_t offset = 0;
  int64_t stride = 1;
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    const Range& range = ranges.data()[axis];
    offset += range.first * stride;
    if (range.count > 1) copy.AddAxis(range.count, range.step * stride);
  }
  return AliasOrCopy(c, 0, std::move(copy), offset);
}

// Writes the last operand, broadcast to the shape `slice`, over those places of the first.
absl::Status ReplaceRanges(PrepareContext& c, const Ranges& ranges, const Shape& slice) {
  const Shape& input = c.shape(0);
  const Shape& value = c.shape(4);
  const int added = slice.rank() - value.rank();
  for (int axis = 0; axis < value.rank(); ++axis) {
    if (value[axis] != 1 && (axis + added < 0 || !MayBeEqual(value[axis], slice[axis + added])) &&
        (IsKnown(value[axis]) && slice.num_elements() > 0)) {
      return InvalidArgument("cannot broadcast value ", value, " to the slice ", slice);
    }
  }
  if (slice.num_elements() == 0) c.Alias(0, 0, input);
  if (!c.NeedsKernel()) return absl::OkStatus();

  // Leaving out those of size 1, the ranges and the axes of the slice pair up.
  const Ints value_strides = DenseStrides(value);
  StridedCopy copy(c.input_type(0));
  int64_t offset = 0;
  int64_t stride = 1;
  int sliced = slice.rank();
  for (int axis = input.rank() - 1; axis >= 0; stride *= input[axis--]) {
    const Range& range = ranges[axis];
    offset += range.first * stride;
    if (range.count == 1) continue;
    while (slice[--sliced] == 1) continue;
    const int from = sliced - added;
    copy.AddAxis(range.count, from < 0 || value[from] == 1 ? 0 : value_strides[from],
                 range.step * stride);
  }
  return UpdateOperand(c, [copy, skipped = offset * SizeOf(c.input_type(0))](const RunContext& io) {
    copy.Run(io, io.in(4), io.out(0) + skipped);
  });
}

absl::Status Slice(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("begin", c.shape(1), input));
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("size", c.shape(2), input));
  Entries begin;
  TENON_RETURN_IF_ERROR(begin.Read(c, 1));
  TENON_ASSIGN_OR_RETURN(const Ints sizes, c.ReadSizes(2));
  Ranges ranges;
  Shape output;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const int64_t limit = input[axis];
    const int64_t first = begin[axis].value_or(0);
    int64_t count = sizes[axis];
    if (first < 0 || (IsKnown(limit) && (first > limit || count > limit - first))) {
      return InvalidArgument("begin ", first, " and size ", count, " reach outside axis ", axis,
                             " of ", input);
    }
    if (count == -1 && begin[axis] && (IsKnown(limit) || first == 0)) count = limit - first;
    // An unknown entry may turn out to be -1.
    output.Append(count == kUnknownEntry ? kUnknownSize : count);
    ranges.push_back({first, count});
  }
  return TakeRanges(c, ranges, std::move(output));
}

// One end of a Python slice.
struct Bound {
  bool omitted;
  std::optional<int64_t> place;
};

// Python's begin:end:step on an axis of `size`.
Range SliceAxis(int64_t size, Bound begin, Bound end, int64_t step) {
  if (!IsKnown(size)) {
    const bool from_start = begin.omitted || (step == 1 && begin.place == 0);
    const bool whole = from_start && end.omitted && (step == 1 || step == -1);
    return {.count = whole ? size : kUnknownSize};
  }
  if ((!begin.omitted && !begin.place) || (!end.omitted && !end.place)) return {};
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto clamped = [&](int64_t at) { return std::clamp(at < 0 ? at + size : at, low, high); };
  const int64_t first = !begin.omitted ? clamped(*begin.place) : step > 0 ? low : high;
  const int64_t last = !end.omitted ? clamped(*end.place) : step > 0 ? high : low;
  if (step > 0 ? last <= first : last >= first) return {.count = 0};
  const int64_t reach = last - first + (step > 0 ? -1 : 1);
  return {first, (step == 1 ? reach : reach / step) + 1, step};
}

struct StridedSlice : SliceMasks {
  static bool Has(int64_t mask, int entry) { return (mask >> entry & 1) != 0; }

  absl::Status Init(InitContext&) { return Check(); }

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    const bool replaces = c.num_inputs() == 5;
    if (replaces) c.SetOutput(0, input);
    constexpr int kMaskBits = 32;
    if (c.shape(1).rank() != 1 || !MayBeEqual(c.shape(1), c.shape(2)) ||
        !MayBeEqual(c.shape(1), c.shape(3)) || c.shape(1)[0] >= kMaskBits) {
      return InvalidArgument("begin, end and strides must be vectors of one length below ",
                             kMaskBits, ", but are ", c.shape(1), ", ", c.shape(2), " and ",
                             c.shape(3));
    }
    Entries begin;
    Entries end;
    Entries steps;
    TENON_RETURN_IF_ERROR(begin.Read(c, 1));
    TENON_RETURN_IF_ERROR(end.Read(c, 2));
    TENON_RETURN_IF_ERROR(steps.Read(c, 3));

    const uint64_t indexing = ~(ellipsis_mask | new_axis_mask) & ((int64_t{1} << begin.size()) - 1);
    const int unindexed = input.rank() - std::popcount(indexing);
    if (unindexed < 0) {
      return InvalidArgument("cannot index ", std::popcount(indexing), " axes of ", input);
    }
    Ranges ranges;
    Shape output;
    const auto take_whole_axes = [&](int count) {
      for (; count > 0; --count) {
        ranges.push_back({.count = input[static_cast<int>(ranges.size())]});
        output.Append(ranges.back().count);
      }
    };
    for (int i = 0; i < begin.size(); ++i) {
      const int axis = static_cast<int>(ranges.size());
      if (Has(ellipsis_mask, i)) {
        take_whole_axes(unindexed);
      } else if (Has(new_axis_mask, i)) {
        output.Append(1);
      } else if (steps[i] == 0) {
        return InvalidArgument("strides[", i, "] must not be zero");
      } else if (Has(shrink_axis_mask, i)) {
        if (steps[i].value_or(1) < 0)
          return InvalidArgument("an index cannot have a negative stride");
        const int64_t size = input[axis];
        const int64_t index = begin[i].value_or(0);
        if (IsKnown(size) && begin[i] && (index < -size || index >= size)) {
          return InvalidArgument("index ", index, " is outside axis ", axis, " of ", input);
        }
        ranges.push_back({index < 0 && IsKnown(size) ? index + size : index, 1});
      } else {
        ranges.push_back(steps[i] ? SliceAxis(input[axis], {Has(begin_mask, i), begin[i]},
                                              {Has(end_mask, i), end[i]}, *steps[i])
                                  : Range{});
        output.Append(ranges.back().count);
      }
    }
    take_whole_axes(input.rank() - static_cast<int>(ranges.size()));
    return replaces ? ReplaceRanges(c, ranges, output) : TakeRanges(c, ranges, std::move(output));
  }
};

}  // namespace

absl::Status SliceMasks::Check() const {
  if (std::popcount(static_cast<uint64_t>(ellipsis_mask)) <= 1) return absl::OkStatus();
  return InvalidArgument("ellipsis_mask ", ellipsis_mask, " has more than one ellipsis");
}

absl::Status PrepareStridedSlice(PrepareContext& c, const SliceMasks& masks) {
  return StridedSlice{masks}.Prepare(c);
}

void RegisterSliceOps(OpRegistry& ops) {
  ops.Add("Slice", "T, const index, const index -> T", Slice).MovesElements();
  AddStridedSlice<StridedSlice>(ops, "StridedSlice",
                                "T, const Index, const Index, const Index -> T")
      .MovesElements();
  AddStridedSlice<StridedSlice>(ops, "TensorStridedSliceUpdate",
                                "T, const Index, const Index, const Index, T -> T");
}

}  // namespace tenon
