// What a module has to satisfy before any pass sees it, in the order in which the import checks.
#ifndef TENON_COMPILER_CHECK_CHECK_H_
#define TENON_COMPILER_CHECK_CHECK_H_

#include <string>

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

// No block is empty, and each function ends with a return. MLIR's verifier lets both pass where it
// does not know an op, and every later step relies on a block's last op.
absl::Status CheckBlocks(mlir::ModuleOp module);

// One kUnimplemented that lists every op and type that Tenon lacks.
absl::Status CheckSupported(mlir::ModuleOp module);

// The lines of that list which are certain before anything is lowered.
std::string ListUnknownOps(mlir::ModuleOp module);

// Checks functions, calls and control flow.
absl::Status CheckStructure(mlir::ModuleOp module);

// Checks constants, and each op that the registry has against its definition.
absl::Status CheckOps(mlir::ModuleOp module);

// Refuses an imported module that reads a variable or an immutable table which nothing sets.
absl::Status CheckStateIsSet(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_CHECK_CHECK_H_
