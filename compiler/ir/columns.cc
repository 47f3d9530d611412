#include "compiler/ir/columns.h"

#include <algorithm>

#include "compiler/ir/constants.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// With steps of 1, an axis that keeps its size is taken whole. So only the start is left to find.
std::optional<int64_t> StartOfStridedSlice(mlir::Operation* op, const Shape& source) {
  const std::optional<Ints> begin = ConstantInts(op->getOperand(1));
  if (!begin || begin->empty() || begin->size() >= Shape::kMaxRank ||
      UniformValue(op->getOperand(3)) != 1.0 || Attr<int64_t>(op, "new_axis_mask") != 0) {
    return std::nullopt;
  }
  const int64_t last_entry = int64_t{1} << (begin->size() - 1);
  const auto ellipsis = Attr<int64_t>(op, "ellipsis_mask");
  const auto shrink = Attr<int64_t>(op, "shrink_axis_mask");
  const bool from_start = (Attr<int64_t>(op, "begin_mask") & last_entry) != 0;
  const bool indexes_columns =
      ellipsis == 0 ? std::ssize(*begin) == source.rank() : ellipsis < last_entry;
  if (!indexes_columns || (shrink != 0 && (shrink != last_entry || from_start)))
    return std::nullopt;
  if (from_start) return 0;
  return std::max<int64_t>(begin->back() < 0 ? begin->back() + source.back() : begin->back(), 0);
}

std::optional<int64_t> StartOf(mlir::OpResult value, mlir::Value source) {
  mlir::Operation* op = value.getOwner();
  if (Is(op, "StridedSlice")) return StartOfStridedSlice(op, *ShapeOf(source));
  if (Is(op, "Slice")) {
    const std::optional<Ints> begin = ConstantInts(op->getOperand(1));
    if (!begin || std::ssize(*begin) != RankOf(source) ||
        std::any_of(begin->begin(), begin->end() - 1, [](int64_t start) { return start != 0; })) {
      return std::nullopt;
    }
    return begin->back();
  }
  if (Is(op, "Unpack")) {
    const auto axis = Attr<int64_t>(op, "axis");
    if (axis != -1 && axis != RankOf(source) - 1) return std::nullopt;
    return value.getResultNumber();
  }
  if (!IsLastAxis(op->getOperand(Is(op, "Split") ? 0 : 2), source)) return std::nullopt;
  int64_t start = 0;
  for (const mlir::Value earlier : op->getResults().take_front(value.getResultNumber())) {
    if (RankOf(earlier) < 1 || !IsKnown(ShapeOf(earlier)->back())) return std::nullopt;
    start += ShapeOf(earlier)->back();
  }
  return start;
}

}  // namespace

std::optional<ColumnRange> ColumnRangeOf(mlir::Value value) {
  mlir::Operation* op = value.getDefiningOp();
  if (!IsAnyOf(op, {"StridedSlice", "Slice", "Split", "SplitV", "Unpack"})) return std::nullopt;
  ColumnRange range{op->getOperand(Is(op, "Split") ? 1 : 0)};
  const PartialShape whole = ShapeOf(range.source);
  const PartialShape part = ShapeOf(value);
  if (!whole || !part || whole->rank() == 0 || !IsKnown(whole->back())) return std::nullopt;
  const int last = whole->rank() - 1;
  if (part->rank() < last || part->rank() > whole->rank() ||
      !MustBeEqual(whole->Slice(0, last), part->Slice(0, last))) {
    return std::nullopt;
  }
  range.is_squeezed = part->rank() == last;
  if (!range.is_squeezed) range.count = part->back();
  range.first = StartOf(llvm::cast<mlir::OpResult>(value), range.source).value_or(-1);
  if (range.first < 0 || range.count < 1 || range.count > whole->back() - range.first)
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
