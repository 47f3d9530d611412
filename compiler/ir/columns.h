// Ops that take or join columns, which are the places along a tensor's last axis.
#ifndef TENON_COMPILER_IR_COLUMNS_H_
#define TENON_COMPILER_IR_COLUMNS_H_

#include <cstdint>
#include <optional>

#include "mlir/IR/Operation.h"

namespace tenon::compiler {

struct ColumnRange {
  mlir::Value source;
  int64_t first = 0;
  int64_t count = 1;
  bool is_squeezed = false;  // It is one column, without the axis: source[..., first].
};

// What `value` is, if a slice or a split of any kind takes it from every row of its source.
std::optional<ColumnRange> ColumnRangeOf(mlir::Value value);

// Whether `axis` is a constant that names the last axis of `value`, and no other.
bool IsLastAxis(mlir::Value axis, mlir::Value value);

// Whether `op` is a ConcatV2 along the last axis.
bool JoinsColumns(mlir::Operation* op);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_COLUMNS_H_
