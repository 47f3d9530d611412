// What every step of this front end needs to know of ops, and to do to them.
#ifndef TENON_COMPILER_HLO_STRUCTURE_H_
#define TENON_COMPILER_HLO_STRUCTURE_H_

#include "mlir/IR/Operation.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

// StableHLO, MHLO and CHLO agree on what a name means, so their ops go without the dialect.
llvm::StringRef NameOf(mlir::Operation* op);

// Whether the op is of one of those dialects, or of those for shapes and shardings.
bool IsHlo(mlir::Operation* op);

// Whether its operands and results are all tensors that Tenon can hold.
bool HasSupportedTypes(mlir::Operation* op);

// Checks what MLIR does not within ops that it does not know: that each region is one block with
// a terminator, and that each value is defined before, and in sight of, its users.
absl::Status CheckOrder(mlir::Operation* function);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_STRUCTURE_H_
