// The tf_saved_model dialect, which tf_saved_model.td defines.
#ifndef TENON_COMPILER_DIALECTS_TF_SAVED_MODEL_H_
#define TENON_COMPILER_DIALECTS_TF_SAVED_MODEL_H_

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

// Generated code needs the headers above.
#include "dialects/tf_saved_model.dialect.h.inc"
#define GET_OP_CLASSES
#include "dialects/tf_saved_model.op.h.inc"

namespace tenon::tf_saved_model {

// Attributes of functions, and of their arguments and results.
inline constexpr llvm::StringLiteral kExportedNames = "tf_saved_model.exported_names";
inline constexpr llvm::StringLiteral kInitializerType = "tf_saved_model.initializer_type";
inline constexpr llvm::StringLiteral kIndexPath = "tf_saved_model.index_path";
inline constexpr llvm::StringLiteral kBoundInput = "tf_saved_model.bound_input";

}  // namespace tenon::tf_saved_model

#endif  // TENON_COMPILER_DIALECTS_TF_SAVED_MODEL_H_
