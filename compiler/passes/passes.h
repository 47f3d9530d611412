// The passes that optimize the tf dialect, by folder. pipeline.cc orders and describes them,
// ir/rewriter.h shows how to write one, and patterns/ holds what several of them look for.
//
// A pass gets a module that the import has checked, so each op has the operands and the attributes
// of its definition. Their values and shapes may still be wrong, and such an op stays, to fail if
// it is ever reached.
#ifndef TENON_COMPILER_PASSES_PASSES_H_
#define TENON_COMPILER_PASSES_PASSES_H_

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler {

// program/
absl::Status Inline(mlir::ModuleOp module);
absl::Status InlineSeeded(mlir::ModuleOp module);
absl::Status FreezeVariables(mlir::ModuleOp module);
absl::Status Outline(mlir::ModuleOp module);
// Inline, for these functions alone. It drops those that nothing reaches any more.
void InlineInto(mlir::ModuleOp module, llvm::ArrayRef<mlir::func::FuncOp> roots);

// shapes/
absl::Status InferShapesAndSizes(mlir::ModuleOp module);
absl::Status RequireRanks(mlir::ModuleOp module);
absl::Status FindIndependentRows(mlir::ModuleOp module);

// simplify/
absl::Status Simplify(mlir::ModuleOp module);

// loops/
absl::Status OptimizeLoops(mlir::ModuleOp module);
absl::Status WhileToMapFn(mlir::ModuleOp module);

// features/
absl::Status SplitParsing(mlir::ModuleOp module);
absl::Status FuseBags(mlir::ModuleOp module);
absl::Status WidenColumns(mlir::ModuleOp module);
absl::Status FuseGathers(mlir::ModuleOp module);

// matmul/
absl::Status LowerEinsums(mlir::ModuleOp module);
absl::Status PushSlices(mlir::ModuleOp module);
absl::Status FuseMatMuls(mlir::ModuleOp module);
absl::Status MergeMatMuls(mlir::ModuleOp module);
absl::Status AbsorbMatMulTransposes(mlir::ModuleOp module);

// conv/
absl::Status SimplifyWindows(mlir::ModuleOp module);
absl::Status PushStridesUp(mlir::ModuleOp module);
absl::Status FuseConvolutions(mlir::ModuleOp module);

// elementwise/
absl::Status RecognizeIdioms(mlir::ModuleOp module);
absl::Status RespellArithmetic(mlir::ModuleOp module);
absl::Status FuseElementwise(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PASSES_H_
