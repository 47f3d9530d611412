// The tf_executor dialect, which tf_executor.td defines.
#ifndef TENON_COMPILER_DIALECTS_TF_EXECUTOR_H_
#define TENON_COMPILER_DIALECTS_TF_EXECUTOR_H_

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

// Generated code needs the headers above.
#include "dialects/tf_executor.dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_executor.typedef.h.inc"
#define GET_OP_CLASSES
#include "dialects/tf_executor.op.h.inc"

namespace tenon::tf_executor {

// The op's operands, without the control edges after them.
mlir::OperandRange DataOperands(mlir::Operation* op);

}  // namespace tenon::tf_executor

#endif  // TENON_COMPILER_DIALECTS_TF_EXECUTOR_H_
