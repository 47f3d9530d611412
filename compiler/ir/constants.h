// Constants as tensors.
//
// An MLIRContext copies an attribute and never frees it, so a large constant that a pass makes
// stays a Tensor, behind a dense_resource. A tensor from here may borrow from the context.
#ifndef TENON_COMPILER_IR_CONSTANTS_H_
#define TENON_COMPILER_IR_CONSTANTS_H_

#include <optional>

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"
#include "tenon/tensor.h"

namespace tenon::compiler {

bool IsConstant(mlir::Value value);

// Each gives nothing unless the value is a constant of that kind. None copies large constants.
std::optional<Tensor> ConstantOf(mlir::Value value);
std::optional<Ints> ConstantInts(mlir::Value value);    // Integers of any shape.
std::optional<int64_t> ConstantInt(mlir::Value value);  // One integer, of any rank.
std::optional<double> UniformValue(mlir::Value value);  // Real numbers or bools, all the same.

absl::StatusOr<Tensor> TensorOf(mlir::Attribute attribute);
mlir::TypedAttr AttributeOf(mlir::MLIRContext* context, const Tensor& tensor);

// Frees the tensors that no op in `module` holds any more.
void ReleaseUnusedConstants(mlir::Operation* module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_CONSTANTS_H_
