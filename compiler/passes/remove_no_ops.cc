// Drops ops whose results are their operands.
#include "compiler/passes/simplify.h"

namespace tenon::compiler {

bool RemoveNoOps(mlir::Operation* op, Rewriter& rewriter) {
  if (IsAnyOf(op, {"Identity", "IdentityN", "StopGradient", "PreventGradient", "Snapshot",
                   "PlaceholderWithDefault", "DeepCopy", "GuaranteeConst"}) &&
      DTypesOf(op->getOperandTypes()) == DTypesOf(op->getResultTypes())) {
    return rewriter.Replace(op, op->getOperands());
  }
  return false;
}

}  // namespace tenon::compiler
