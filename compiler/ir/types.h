// MLIR's types as Tenon's element types and shapes.
#ifndef TENON_COMPILER_IR_TYPES_H_
#define TENON_COMPILER_IR_TYPES_H_

#include <vector>

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeRange.h"
#include "mlir/IR/Value.h"
#include "tenon/dtype.h"
#include "tenon/shape.h"

namespace tenon::compiler {

// Of a tensor type or an element type; kInvalid if Tenon has no such elements.
DType DTypeOf(mlir::Type type);
inline DType DTypeOf(mlir::Value value) { return DTypeOf(value.getType()); }
std::vector<DType> DTypesOf(mlir::TypeRange types);

// After shape inference the unknown sizes have names, so MustBeEqual works on a dynamic batch.
PartialShape ShapeOf(mlir::Type type);
inline PartialShape ShapeOf(mlir::Value value) { return ShapeOf(value.getType()); }

// -1 if it is unknown.
int RankOf(mlir::Value value);

// Whether the two have one shape on every run.
bool HaveSameShape(mlir::Value a, mlir::Value b);

// Whether the two have as many elements on every run, and that is not because one size is zero.
bool HaveSameCount(mlir::Value a, mlir::Value b);

// What a variable or a list holds, if its type says; else null.
mlir::Type SubtypeOf(mlir::Type type);

mlir::Type ElementTypeOf(mlir::MLIRContext* context, DType dtype);
mlir::TensorType TensorTypeOf(mlir::Type element, const PartialShape& shape);
inline mlir::TensorType TensorTypeOf(mlir::MLIRContext* context, DType dtype,
                                     const PartialShape& shape) {
  return TensorTypeOf(ElementTypeOf(context, dtype), shape);
}

// `shape` with kUnknownSize for each unknown size.
PartialShape WithoutNames(PartialShape shape);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_TYPES_H_
