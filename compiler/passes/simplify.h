// The parts of Simplify. Each returns whether it changed anything.
#ifndef TENON_COMPILER_PASSES_SIMPLIFY_H_
#define TENON_COMPILER_PASSES_SIMPLIFY_H_

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

// Replaces every type by what can be proved from the signatures' input types, and every value that
// follows from shapes by a constant. Declared result types are never trusted. New types alone do
// not count as a change.
bool InferShapesAndSizes(mlir::ModuleOp module);

// Merges ops that compute the same thing.
bool MergeTwins(mlir::ModuleOp module);

// These are rules.
bool FoldConstants(mlir::Operation* op, Rewriter& rewriter);
bool SimplifyControlFlow(mlir::Operation* op, Rewriter& rewriter);
bool RemoveNoOps(mlir::Operation* op, Rewriter& rewriter);
bool ShortenChains(mlir::Operation* op, Rewriter& rewriter);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_SIMPLIFY_H_
