// The parts of Simplify. Each returns whether it changed anything.
#ifndef TENON_COMPILER_PASSES_SIMPLIFY_SIMPLIFY_H_
#define TENON_COMPILER_PASSES_SIMPLIFY_SIMPLIFY_H_

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

// Merges ops that compute the same thing.
bool MergeTwins(mlir::ModuleOp module);

// These are rules.
bool FoldConstants(mlir::Operation* op, Rewriter& rewriter);
bool SimplifyControlFlow(mlir::Operation* op, Rewriter& rewriter);
bool RemoveNoOps(mlir::Operation* op, Rewriter& rewriter);
bool ShortenChains(mlir::Operation* op, Rewriter& rewriter);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_SIMPLIFY_SIMPLIFY_H_
