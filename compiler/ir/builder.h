// Building ops in a module that has not been checked yet, so without the Rewriter's shape rules.
#ifndef TENON_COMPILER_IR_BUILDER_H_
#define TENON_COMPILER_IR_BUILDER_H_

#include <string_view>

#include "compiler/ir/constants.h"
#include "compiler/ir/types.h"
#include "mlir/IR/Builders.h"

namespace tenon::compiler {

class Builder : public mlir::OpBuilder {
 public:
  // New ops go before `op`, and take its location.
  explicit Builder(mlir::Operation* op) : OpBuilder(op), location_(op->getLoc()) {}
  // They go at the end of `block`.
  Builder(mlir::Block& block, mlir::Location location)
      : OpBuilder(&block, block.end()), location_(location) {}

  mlir::Operation* Op(std::string_view name, mlir::ValueRange operands, mlir::TypeRange types = {},
                      llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
    return create(location_, getStringAttr("tf." + std::string(name)), operands, types, attributes);
  }

  // An op that takes over the blocks of `regions`.
  mlir::Operation* RegionOp(std::string_view name, mlir::ValueRange operands, mlir::TypeRange types,
                            llvm::MutableArrayRef<mlir::Region> regions) {
    mlir::OperationState state(location_, "tf." + std::string(name), operands, types);
    for (mlir::Region& region : regions) state.addRegion()->takeBody(region);
    return create(state);
  }

  mlir::Value Constant(mlir::TypedAttr value) {
    return Op("Const", {}, value.getType(), getNamedAttr("value", value))->getResult(0);
  }
  template <typename T>
  mlir::Value Scalar(T value) {
    return Constant(AttributeOf(getContext(), Tensor::Scalar(value)));
  }

  mlir::Type ScalarType(DType dtype) { return TensorTypeOf(getContext(), dtype, Shape{}); }

 private:
  mlir::Location location_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_BUILDER_H_
