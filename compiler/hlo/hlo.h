// The front end for XLA's programs: StableHLO, MHLO, CHLO, the ops on shapes that come with them,
// and tf.Xla* ops. Import takes these steps in order. What Tenon cannot run stays in the module,
// under the name by which CheckSupported then lists it.
//
// A program comes in through text/ or artifact/, which give the same generic ops. recipes/ has the
// lowering of each op.
#ifndef TENON_COMPILER_HLO_HLO_H_
#define TENON_COMPILER_HLO_HLO_H_

#include "mlir/IR/BuiltinOps.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

// Adds the dialects that let these programs be parsed.
void RegisterDialects(mlir::DialectRegistry& registry);

// Makes every value a tensor. A tuple becomes its elements, a token nothing, a bare number a
// scalar, and `index` int64.
absl::Status FlattenTypes(mlir::ModuleOp module);

// Turns each tf.XlaCallModule into a call of the StableHLO functions that it carries.
absl::Status UnpackCallModules(mlir::ModuleOp module);

// Replaces the ops by tf ops.
absl::Status LowerToTf(mlir::ModuleOp module);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_HLO_H_
