// The tf_type dialect, which tf_type.td defines.
#ifndef TENON_COMPILER_DIALECTS_TF_TYPE_H_
#define TENON_COMPILER_DIALECTS_TF_TYPE_H_

#include "mlir/IR/Attributes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/Types.h"

#define GET_ATTRDEF_CLASSES
#include "dialects/tf_type.attrdef.h.inc"
#include "dialects/tf_type.dialect.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_type.typedef.h.inc"

#endif  // TENON_COMPILER_DIALECTS_TF_TYPE_H_
