// Inlining, for those who need only a part of that pass.
#ifndef TENON_COMPILER_PASSES_INLINE_H_
#define TENON_COMPILER_PASSES_INLINE_H_

#include "compiler/ir/functions.h"

namespace tenon::compiler {

// Inlines what `roots` call, gives their control flow its region form, and drops what that leaves
// unreachable.
void InlineInto(mlir::ModuleOp module, llvm::ArrayRef<FuncOp> roots);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_INLINE_H_
