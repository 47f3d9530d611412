// What the functions that run at load do for each variable and table. All of this needs a module
// that has passed CheckStructure.
#ifndef TENON_COMPILER_IMPORT_INITIALIZERS_H_
#define TENON_COMPILER_IMPORT_INITIALIZERS_H_

#include <optional>

#include "compiler/ir/resources.h"
#include "mlir/IR/BuiltinOps.h"

namespace tenon::compiler {

// The value from outside the loops that only carry this one along.
mlir::Value BeforeLoops(mlir::Value value);

// The named resource that is the op's first operand.
std::optional<ResourceKey> ResourceUsedBy(mlir::Operation* op);

// The resource that an op does nothing but fill.
std::optional<ResourceKey> FilledBy(mlir::Operation* op);

// Drops each Identity inside `root`, which would hide a resource from the functions above.
void SkipIdentities(mlir::Operation* root);

// Inlines the initializers, and drops what they do for variables and tables that nothing reads,
// such as an optimizer's.
void PruneInitializers(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_INITIALIZERS_H_
