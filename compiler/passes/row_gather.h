// Recognizes a lookup of a table's rows, however it is spelled.
#ifndef TENON_COMPILER_PASSES_ROW_GATHER_H_
#define TENON_COMPILER_PASSES_ROW_GATHER_H_

#include <optional>

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

struct RowGather {
  mlir::Value table;
  mlir::Value ids;  // Of int32 or int64.
};

// Nothing unless `value` is table[ids].
inline std::optional<RowGather> AsRowGather(mlir::Value value) {
  mlir::Operation* op = value.getDefiningOp();
  const bool takes_rows =
      Is(op, "Gather") || (Is(op, "GatherV2") && ConstantInt(op->getOperand(2)) == 0 &&
                           RankOf(op->getOperand(2)) == 0 && Attr<int64_t>(op, "batch_dims") == 0);
  if (!takes_rows || !kIndexTypes.contains(DTypeOf(op->getOperand(1)))) return std::nullopt;
  return RowGather{op->getOperand(0), op->getOperand(1)};
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_ROW_GATHER_H_
