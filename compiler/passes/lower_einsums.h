// Turns an Einsum that is a dense layer, as Keras's attention and EinsumDense write theirs, into a
// product with one constant matrix. Later passes pack that and fuse it like any other.
#ifndef TENON_COMPILER_PASSES_LOWER_EINSUMS_H_
#define TENON_COMPILER_PASSES_LOWER_EINSUMS_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

absl::Status LowerEinsums(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_LOWER_EINSUMS_H_
