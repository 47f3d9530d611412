// The mlrt and tf_mlrt dialects, which mlrt.td and tf_mlrt.td define.
#ifndef TENON_COMPILER_DIALECTS_MLRT_H_
#define TENON_COMPILER_DIALECTS_MLRT_H_

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

// Generated code needs the headers above.
#include "dialects/mlrt.dialect.h.inc"
#include "dialects/tf_mlrt.dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/mlrt.typedef.h.inc"
#define GET_OP_CLASSES
#include "dialects/mlrt.op.h.inc"
#define GET_OP_CLASSES
#include "dialects/tf_mlrt.op.h.inc"

#endif  // TENON_COMPILER_DIALECTS_MLRT_H_
