// Finding at compile time the reads that could only fail.
#ifndef TENON_COMPILER_IMPORT_UNSET_STATE_H_
#define TENON_COMPILER_IMPORT_UNSET_STATE_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

// Refuses an imported module that reads a variable or an immutable table which nothing sets.
absl::Status CheckStateIsSet(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_UNSET_STATE_H_
