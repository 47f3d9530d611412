// Recognizing slices, however they are spelled.
#ifndef TENON_COMPILER_IR_SLICES_H_
#define TENON_COMPILER_IR_SLICES_H_

#include <optional>

#include "mlir/IR/Operation.h"

namespace tenon::compiler {

// A run of positions on one axis of known size, and everything on the other axes.
struct AxisSlice {
  static constexpr int kWhole = -1;

  int axis = kWhole;  // kWhole if the result is simply the operand.
  int64_t first = 0;
  int64_t count = 0;
  bool drops_axis = false;
};

// What a Slice, a StridedSlice or a GatherV2 of one position takes from its first operand. Nothing
// if it does anything else, or might fail.
std::optional<AxisSlice> AxisSliceOf(mlir::Operation* op);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_SLICES_H_
