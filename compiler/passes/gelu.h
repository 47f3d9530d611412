// Recognizing GELU, which TensorFlow has no op for.
#ifndef TENON_COMPILER_PASSES_GELU_H_
#define TENON_COMPILER_PASSES_GELU_H_

#include "mlir/IR/Operation.h"

namespace tenon::compiler {

// The op whose result is Activation::kGeluTanh of `x`, however the formula is bracketed. Null
// unless there is one, and nothing else uses `x` or the steps between.
mlir::Operation* FindGeluTanh(mlir::Value x);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_GELU_H_
