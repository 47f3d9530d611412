// The tf dialect. It defines no op: it accepts any name, and the op registry says what each means.
#ifndef TENON_COMPILER_DIALECTS_TF_H_
#define TENON_COMPILER_DIALECTS_TF_H_

#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/Attributes.h"
#include "mlir/IR/Dialect.h"
#include "tenon/builtin_ops.h"
#include "tenon/tensor.h"

namespace tenon::tf {

class TfDialect : public mlir::Dialect {
 public:
  explicit TfDialect(mlir::MLIRContext* context);

  static constexpr llvm::StringLiteral getDialectNamespace() { return "tf"; }
  static TfDialect& Of(mlir::MLIRContext* context) {
    return *context->getLoadedDialect<TfDialect>();
  }

  const OpRegistry& ops() const { return *ops_; }
  void set_ops(const OpRegistry& ops) { ops_ = &ops; }

  // The tensors behind constants' attributes. See ir/constants.h.
  llvm::DenseMap<mlir::Attribute, Tensor>& tensors() { return tensors_; }

 private:
  const OpRegistry* ops_ = &BuiltinOps();
  llvm::DenseMap<mlir::Attribute, Tensor> tensors_;
};

// Adds every dialect that the compiler reads or writes.
void RegisterDialects(mlir::DialectRegistry& registry);

}  // namespace tenon::tf

MLIR_DECLARE_EXPLICIT_TYPE_ID(tenon::tf::TfDialect)

#endif  // TENON_COMPILER_DIALECTS_TF_H_
