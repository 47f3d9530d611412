// MLIR's attributes as Tenon's.
#ifndef TENON_COMPILER_IR_ATTRIBUTES_H_
#define TENON_COMPILER_IR_ATTRIBUTES_H_

#include "absl/functional/function_ref.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "tenon/op_registry.h"

namespace tenon::compiler {

using FunctionResolver = absl::FunctionRef<FunctionId(mlir::FlatSymbolRefAttr)>;

// For callers that do not care which function an attribute names.
inline FunctionId AnyFunction(mlir::FlatSymbolRefAttr) { return {}; }

// Those of `attributes`, which may be null, that `def` declares.
absl::StatusOr<Attributes> DecodeAttributes(const OpDef& def, mlir::DictionaryAttr attributes,
                                            FunctionResolver resolve = AnyFunction);

// A FunctionId has no spelling, and is left out.
mlir::DictionaryAttr EncodeAttributes(mlir::MLIRContext* context, const Attributes& attributes);

PartialShape DecodeShape(mlir::Attribute shape);
mlir::Attribute EncodeShape(mlir::MLIRContext* context, const PartialShape& shape);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IR_ATTRIBUTES_H_
