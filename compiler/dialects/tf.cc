#include "compiler/dialects/tf.h"

#include "compiler/dialects/mlrt.h"
#include "compiler/dialects/tf_executor.h"
#include "compiler/dialects/tf_saved_model.h"
#include "compiler/dialects/tf_type.h"
#include "compiler/hlo/hlo.h"
#include "compiler/tfl/dialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

MLIR_DEFINE_EXPLICIT_TYPE_ID(tenon::tf::TfDialect)

namespace tenon::tf {

TfDialect::TfDialect(mlir::MLIRContext* context)
    : Dialect(getDialectNamespace(), context, mlir::TypeID::get<TfDialect>()) {
  allowUnknownOperations();
  // Passes make these, whether or not the source has them.
  context->loadDialect<mlir::func::FuncDialect, tf_type::TfTypeDialect,
                       tf_saved_model::TfSavedModelDialect, tf_mlrt::TfMlrtDialect>();
}

void RegisterDialects(mlir::DialectRegistry& registry) {
  registry.insert<TfDialect, tf_type::TfTypeDialect, tf_executor::TfExecutorDialect,
                  tf_saved_model::TfSavedModelDialect, mlrt::MlrtDialect, tf_mlrt::TfMlrtDialect,
                  mlir::func::FuncDialect, mlir::arith::ArithDialect>();
  compiler::hlo::RegisterDialects(registry);
  compiler::tfl::RegisterDialects(registry);
}

}  // namespace tenon::tf
