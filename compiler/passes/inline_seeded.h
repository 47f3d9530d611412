#ifndef TENON_COMPILER_PASSES_INLINE_SEEDED_H_
#define TENON_COMPILER_PASSES_INLINE_SEEDED_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

// Inlines only the calls that lead to a random op with a seed. TensorFlow gives each call site its
// own copy of such an op's generator, so this much inlining is part of a program's meaning.
absl::Status InlineSeeded(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_INLINE_SEEDED_H_
