#include "compiler/ir/columns.h"

#include <utility>

#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/slices.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

std::optional<ColumnRange> ColumnsOfSlice(mlir::Operation* op, const Shape& whole) {
  const std::optional<AxisSlice> slice = AxisSliceOf(op);
  if (!slice) return std::nullopt;
  if (slice->axis == AxisSlice::kWhole) return ColumnRange{op->getOperand(0), 0, whole.back()};
  if (slice->axis != whole.rank() - 1) return std::nullopt;
  return ColumnRange{op->getOperand(0), slice->first, slice->count, slice->drops_axis};
}

std::optional<ColumnRange> ColumnsOfSplit(mlir::OpResult part, mlir::Value source) {
  mlir::Operation* op = part.getOwner();
  if (Is(op, "Unpack")) {
    const auto axis = Attr<int64_t>(op, "axis");
    if (axis != -1 && axis != RankOf(source) - 1) return std::nullopt;
    return ColumnRange{source, part.getResultNumber(), 1, /*is_squeezed=*/true};
  }
  if (!IsLastAxis(op->getOperand(Is(op, "Split") ? 0 : 2), source)) return std::nullopt;
  ColumnRange range{source, 0, 0};
  for (const mlir::Value result : op->getResults().take_front(part.getResultNumber() + 1)) {
    if (RankOf(result) < 1 || !IsKnown(ShapeOf(result)->back())) return std::nullopt;
    range.first += std::exchange(range.count, ShapeOf(result)->back());
  }
  return range;
}

}  // namespace

std::optional<ColumnRange> ColumnRangeOf(mlir::Value value) {
  mlir::Operation* op = value.getDefiningOp();
  const bool is_slice = IsAnyOf(op, {"StridedSlice", "Slice"});
  if (!is_slice && !IsAnyOf(op, {"Split", "SplitV", "Unpack"})) return std::nullopt;
  const mlir::Value source = op->getOperand(Is(op, "Split") ? 1 : 0);
  const PartialShape whole = ShapeOf(source);
  if (!whole || whole->rank() == 0 || !IsKnown(whole->back()) || RankOf(value) < 0) {
    return std::nullopt;
  }
  const std::optional<ColumnRange> range =
      is_slice ? ColumnsOfSlice(op, *whole)
               : ColumnsOfSplit(llvm::cast<mlir::OpResult>(value), source);
  if (!range || range->count < 1 || range->count > whole->back() - range->first)
    return std::nullopt;
  return range;
}

bool IsLastAxis(mlir::Value axis, mlir::Value value) {
  const std::optional<int64_t> named = ConstantInt(axis);
  return RankOf(value) > 0 && (named == -1 || named == RankOf(value) - 1);
}

bool JoinsColumns(mlir::Operation* op) {
  return Is(op, "ConcatV2") && IsLastAxis(op->getOperands().back(), op->getResult(0));
}

}  // namespace tenon::compiler
