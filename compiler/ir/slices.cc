#include "compiler/ir/slices.h"

#include <bit>

#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// Records a cut in `slice`. False if it is not the first, or not within a known size.
bool Cut(const AxisSlice& cut, const Shape& shape, AxisSlice& slice) {
  const int64_t size = shape[cut.axis];
  if (!IsKnown(size) || cut.first < 0 || cut.count < 1 || cut.count > size - cut.first)
    return false;
  if (cut.count == size && !cut.drops_axis) return true;
  return std::exchange(slice, cut).axis == AxisSlice::kWhole;
}

bool ReadSlice(mlir::Operation* op, const Shape& shape, AxisSlice& slice) {
  const std::optional<Ints> begin = ConstantInts(op->getOperand(1));
  const std::optional<Ints> size = ConstantInts(op->getOperand(2));
  if (!begin || !size || std::ssize(*begin) != shape.rank() || size->size() != begin->size()) {
    return false;
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int64_t first = (*begin)[axis];
    if (first < 0) return false;
    if (first == 0 && (*size)[axis] == -1) continue;
    const int64_t count = (*size)[axis] == -1 ? shape[axis] - first : (*size)[axis];
    if (!Cut({axis, first, count}, shape, slice)) return false;
  }
  return true;
}

bool ReadStridedSlice(mlir::Operation* op, const Shape& shape, AxisSlice& slice) {
  const std::optional<Ints> begin = ConstantInts(op->getOperand(1));
  const std::optional<Ints> end = ConstantInts(op->getOperand(2));
  const auto ellipsis = static_cast<uint64_t>(Attr<int64_t>(op, "ellipsis_mask"));
  if (!begin || !end || begin->size() != end->size() || std::ssize(*begin) > shape.rank() ||
      UniformValue(op->getOperand(3)) != 1.0 || Attr<int64_t>(op, "new_axis_mask") != 0 ||
      std::popcount(ellipsis) > 1) {
    return false;
  }
  const int entries = static_cast<int>(begin->size());
  for (int entry = 0; entry < entries; ++entry) {
    const auto is_in = [&](const char* mask) {
      return (Attr<int64_t>(op, mask) >> entry & 1) != 0;
    };
    if (is_in("ellipsis_mask")) continue;
    const int axis = entry > std::countr_zero(ellipsis) ? shape.rank() - entries + entry : entry;
    const auto wrap = [&](int64_t index) { return index < 0 ? index + shape[axis] : index; };
    const bool from_start = is_in("begin_mask") || (*begin)[entry] == 0;
    const bool shrinks = is_in("shrink_axis_mask");
    if (!shrinks && from_start && is_in("end_mask")) continue;
    if (!IsKnown(shape[axis])) return false;
    const int64_t first = from_start && !shrinks ? 0 : wrap((*begin)[entry]);
    const int64_t last =
        is_in("end_mask") ? shape[axis] : std::clamp<int64_t>(wrap((*end)[entry]), 0, shape[axis]);
    if (first < 0 || !Cut({axis, first, shrinks ? 1 : last - first, shrinks}, shape, slice)) {
      return false;
    }
  }
  return true;
}

bool ReadGather(mlir::Operation* op, const Shape& shape, AxisSlice& slice) {
  const std::optional<int64_t> index = ConstantInt(op->getOperand(1));
  const std::optional<int64_t> axis = ConstantInt(op->getOperand(2));
  return index && axis && RankOf(op->getOperand(1)) == 0 && Attr<int64_t>(op, "batch_dims") == 0 &&
         *axis >= -shape.rank() && *axis < shape.rank() &&
         Cut({static_cast<int>(*axis < 0 ? *axis + shape.rank() : *axis), *index, 1, true}, shape,
             slice);
}

}  // namespace

std::optional<AxisSlice> AxisSliceOf(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Slice", "StridedSlice", "GatherV2"})) return std::nullopt;
  const PartialShape shape = ShapeOf(op->getOperand(0));
  // A result has no rank if the op's shape rule refused its operands.
  if (!shape || RankOf(op->getResult(0)) < 0) return std::nullopt;
  const auto read = Is(op, "Slice")      ? ReadSlice
                    : Is(op, "GatherV2") ? ReadGather
                                         : ReadStridedSlice;
  AxisSlice slice;
  return read(op, *shape, slice) ? std::optional(slice) : std::nullopt;
}

}  // namespace tenon::compiler
