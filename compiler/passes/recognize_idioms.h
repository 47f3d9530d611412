// Finds TensorFlow's ops where a program spells them out.
#ifndef TENON_COMPILER_PASSES_RECOGNIZE_IDIOMS_H_
#define TENON_COMPILER_PASSES_RECOGNIZE_IDIOMS_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

absl::Status RecognizeIdioms(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_RECOGNIZE_IDIOMS_H_
