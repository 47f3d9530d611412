// The passes that optimize the tf dialect. pipeline.cc orders and describes them, and
// ir/rewriter.h shows how to write one.
#ifndef TENON_COMPILER_PASSES_PASSES_H_
#define TENON_COMPILER_PASSES_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

absl::Status Inline(mlir::ModuleOp module);
absl::Status InferShapesOnce(mlir::ModuleOp module);
absl::Status Simplify(mlir::ModuleOp module);
absl::Status FreezeVariables(mlir::ModuleOp module);
absl::Status RequireRanks(mlir::ModuleOp module);
absl::Status OptimizeLoops(mlir::ModuleOp module);
absl::Status PushSlices(mlir::ModuleOp module);
absl::Status FindIndependentRows(mlir::ModuleOp module);

absl::Status SplitParsing(mlir::ModuleOp module);
absl::Status FuseBags(mlir::ModuleOp module);
absl::Status SimplifyWindows(mlir::ModuleOp module);
absl::Status FuseConvolutions(mlir::ModuleOp module);
absl::Status WidenColumns(mlir::ModuleOp module);
absl::Status FuseGathers(mlir::ModuleOp module);
absl::Status FuseElementwise(mlir::ModuleOp module);
absl::Status FuseMatMuls(mlir::ModuleOp module);
absl::Status MergeMatMuls(mlir::ModuleOp module);
absl::Status AbsorbMatMulTransposes(mlir::ModuleOp module);

absl::Status WhileToMapFn(mlir::ModuleOp module);
absl::Status Outline(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PASSES_H_
