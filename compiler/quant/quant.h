// Quantized programs and the tfl dialect: a step of the import, and two passes.
#ifndef TENON_COMPILER_QUANT_QUANT_H_
#define TENON_COMPILER_QUANT_QUANT_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler::quant {

// Gives every !quant.uniform tensor its storage type, and replaces tfl ops, quantized casts and
// uniform-quantized arithmetic by tf ops. Any other op on quantized types then works on floats,
// unless it only moves elements. What Tenon lacks stays, for CheckSupported to list.
absl::Status LowerQuantizedAndTfl(mlir::ModuleOp module);

// Turns int32 products of widened 8-bit operands into integer products, and packs their weights.
absl::Status NarrowProducts(mlir::ModuleOp module);

// Whether `op` turns a large 8-bit constant into a wider type, so that folding it would grow the
// file.
bool WidensWeights(mlir::Operation* op);

// Whether `value` comes from such ops and constants alone, by a few ops that are sure to succeed.
bool IsWidenedWeights(mlir::Value value);

// Has an initializer compute all such values.
absl::Status WidenWeightsAtLoad(mlir::ModuleOp module);

}  // namespace tenon::compiler::quant

#endif  // TENON_COMPILER_QUANT_QUANT_H_
