#include "compiler/passes/patterns/spellings.h"

#include <algorithm>

#include "compiler/ir/slices.h"
#include "llvm/ADT/Sequence.h"

namespace tenon::compiler {

std::optional<MatrixProduct> MatrixProductOf(mlir::Operation* op) {
  const bool is_plain = Is(op, "MatMul");
  const bool broadcasts = IsAnyOf(op, {"BatchMatMulV2", "BatchMatMulV3"});
  if (!is_plain && !broadcasts && !Is(op, "BatchMatMul")) return std::nullopt;
  const mlir::Value a = op->getOperand(0);
  const mlir::Value b = op->getOperand(1);
  if (DTypeOf(a) != DTypeOf(b) || DTypeOf(a) != DTypeOf(op->getResult(0))) return std::nullopt;
  return MatrixProduct{a, b, Attr<bool>(op, is_plain ? "transpose_a" : "adj_x"),
                       Attr<bool>(op, is_plain ? "transpose_b" : "adj_y"), broadcasts};
}

std::optional<Ints> PermutationOf(mlir::Operation* op) {
  if (!Is(op, "Transpose") || RankOf(op->getOperand(1)) != 1) return std::nullopt;
  // The result's rank proves nothing: the axes may have become constant since it was inferred.
  const int rank = RankOf(op->getOperand(0));
  std::optional<Ints> axes = ConstantInts(op->getOperand(1));
  if (!axes || std::ssize(*axes) != rank || RankOf(op->getResult(0)) != rank) return std::nullopt;
  const auto is_listed = [&](int axis) { return llvm::is_contained(*axes, axis); };
  if (!llvm::all_of(llvm::seq(rank), is_listed)) return std::nullopt;
  return axes;
}

std::optional<RowGather> RowGatherOf(mlir::Value value) {
  mlir::Operation* op = value.getDefiningOp();
  const bool takes_rows =
      Is(op, "Gather") || (Is(op, "GatherV2") && IsScalar(op->getOperand(2), 0) &&
                           Attr<int64_t>(op, "batch_dims") == 0);
  if (!takes_rows || !kIndexTypes.contains(DTypeOf(op->getOperand(1)))) return std::nullopt;
  return RowGather{op->getOperand(0), op->getOperand(1)};
}

std::optional<Measurement> MeasurementOf(mlir::Value value) {
  while (Producer(value, "Cast") != nullptr && kIndexTypes.contains(DTypeOf(value))) {
    value = value.getDefiningOp()->getOperand(0);
  }
  const std::optional<AxisSlice> entry = AxisSliceOf(value.getDefiningOp());
  if (!entry || !entry->drops_axis) return std::nullopt;
  mlir::Operation* shape = Producer(value.getDefiningOp()->getOperand(0), "Shape");
  if (shape == nullptr || entry->first >= RankOf(shape->getOperand(0))) return std::nullopt;
  return Measurement{shape->getOperand(0), static_cast<int>(entry->first)};
}

bool IsLastAxisBiasAdd(mlir::Operation* op) {
  return Is(op, "BiasAdd") && Attr<std::string>(op, "data_format") == "NHWC";
}

bool IsSeeded(mlir::Operation* op) {
  return !OpName(op).empty() && (Attr<int64_t>(op, "seed") != 0 || Attr<int64_t>(op, "seed2") != 0);
}

}  // namespace tenon::compiler
