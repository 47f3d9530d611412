// Rewrites what only TensorFlow 1 has into the functional ops that the rest of the compiler knows.
#ifndef TENON_COMPILER_TF1_TF1_H_
#define TENON_COMPILER_TF1_TF1_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler::tf1 {

// Replaces each graph that is left by its ops, inside IfRegion, CaseRegion and WhileRegion.
absl::Status FunctionalizeControlFlow(mlir::ModuleOp module);

// These two follow it, because a region reads a variable or an array straight from its maker.

// Makes reference variables resource variables.
absl::Status ConvertReferences(mlir::ModuleOp module);

// Makes TensorArrays and stacks tensor lists.
absl::Status ConvertTensorArrays(mlir::ModuleOp module);

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_TF1_H_
