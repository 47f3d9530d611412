#include "compiler/dialects/mlrt.h"

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

// Generated code needs the headers above.
#include "dialects/mlrt.dialect.cc.inc"
#include "dialects/tf_mlrt.dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/mlrt.typedef.cc.inc"
#define GET_OP_CLASSES
#include "dialects/mlrt.op.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tf_mlrt.op.cc.inc"

namespace tenon {

void mlrt::MlrtDialect::initialize() {
  addTypes<FutureType, PromiseType, AsyncHandleType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/mlrt.op.cc.inc"  // NOLINT(readability-duplicate-include)
      >();
}

void tf_mlrt::TfMlrtDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "dialects/tf_mlrt.op.cc.inc"  // NOLINT(readability-duplicate-include)
      >();
}

}  // namespace tenon
