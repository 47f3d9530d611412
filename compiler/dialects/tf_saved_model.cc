#include "compiler/dialects/tf_saved_model.h"

#include "dialects/tf_saved_model.dialect.cc.inc"
#define GET_OP_CLASSES
#include "dialects/tf_saved_model.op.cc.inc"

namespace tenon::tf_saved_model {

void TfSavedModelDialect::initialize() {
  addOperations<GlobalTensorOp, AssetOp, SessionInitializerOp>();
}

}  // namespace tenon::tf_saved_model
