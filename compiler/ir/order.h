// Whether values are made before they are used.
#ifndef TENON_COMPILER_IR_ORDER_H_
#define TENON_COMPILER_IR_ORDER_H_

#include "mlir/IR/Operation.h"
#include "tenon/status.h"

namespace tenon::compiler {

// MLIR does not check this inside the regions of ops that it does not know, and a rewrite would
// follow a cycle for ever. The order of a region's blocks is left to MLIR.
inline absl::Status CheckOperandsComeFirst(mlir::Operation* op) {
  for (mlir::Value operand : op->getOperands()) {
    mlir::Operation* user = operand.getParentRegion()->findAncestorOpInRegion(*op);
    mlir::Operation* producer = operand.getDefiningOp();
    if (user == nullptr || (producer != nullptr && producer->getBlock() == user->getBlock() &&
                            !producer->isBeforeInBlock(user))) {
      return InvalidArgument("an operand is defined after it");
    }
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_ORDER_H_
