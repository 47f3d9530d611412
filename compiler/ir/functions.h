// Functions, and the ops that name them.
#ifndef TENON_COMPILER_IR_FUNCTIONS_H_
#define TENON_COMPILER_IR_FUNCTIONS_H_

#include <vector>

#include "llvm/ADT/SetVector.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"

namespace tenon::compiler {

using mlir::func::FuncOp;

// A result's shape as the source declared it. It is shown to users, and nothing relies on it.
inline constexpr llvm::StringLiteral kDeclaredShape = "tf._output_shape";

// On a function or on the module: the least work, in nanoseconds, that gets a stream of its own.
inline constexpr llvm::StringLiteral kCostThreshold = "tfrt.cost_threshold";

// On a public function: what a host that wants to batch it has to know. See EntryPoint.
inline constexpr llvm::StringLiteral kRowsIndependent = "tf._rows_independent";
inline constexpr llvm::StringLiteral kHasSideEffects = "tf._has_side_effects";

// The functions that the op's attributes name, in order of attribute name.
llvm::SmallVector<mlir::FlatSymbolRefAttr> FunctionsNamedBy(mlir::Operation* op);

// The branches of a tf.If, true first, or of a tf.Case.
llvm::SmallVector<mlir::FlatSymbolRefAttr> BranchesOf(mlir::Operation* op);

// Null if there is no such function.
inline FuncOp Lookup(const mlir::SymbolTable& symbols, mlir::Attribute reference) {
  const auto name = llvm::dyn_cast_if_present<mlir::FlatSymbolRefAttr>(reference);
  return name ? symbols.lookup<FuncOp>(name.getAttr()) : nullptr;
}

// The functions that run at load, in order.
std::vector<FuncOp> InitializersOf(mlir::ModuleOp module);
void SetInitializers(mlir::ModuleOp module, llvm::ArrayRef<FuncOp> initializers);

// Adds to `ops` every function that they reach.
void AddCallees(const mlir::SymbolTable& symbols, llvm::SetVector<mlir::Operation*>& ops);

// Keeps only what public functions and initializers reach.
void RemoveUnreachableFunctions(mlir::ModuleOp module);

// A private function with an empty block, before `neighbor` and with its cost threshold. A name
// that is taken gets a suffix.
FuncOp AddFunction(mlir::SymbolTable& symbols, const llvm::Twine& name, FuncOp neighbor);

// Makes the function's type that of its block's arguments and of what it returns.
void UpdateType(FuncOp function);

// Copies the ops of `block`, on `arguments`, and gives what its terminator would have returned.
llvm::SmallVector<mlir::Value> CloneBody(mlir::Block& block, mlir::ValueRange arguments,
                                         mlir::OpBuilder& builder);

// Gives the function its own copy of each constant that it reads from another.
void CopyConstantsInto(FuncOp function);
void EraseUnusedConstants(mlir::ModuleOp module);

// Adds arguments, which the function then reads in place of these values from another.
void PassAsArguments(llvm::ArrayRef<mlir::Value> values, FuncOp function);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_FUNCTIONS_H_
