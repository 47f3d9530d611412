// The tfl dialect, as far as parsing goes. It accepts any op name, and lower.h gives the meanings.
#ifndef TENON_COMPILER_TFL_DIALECT_H_
#define TENON_COMPILER_TFL_DIALECT_H_

#include "mlir/IR/DialectRegistry.h"

namespace tenon::compiler::tfl {

// Adds it, and MLIR's quant dialect.
void RegisterDialects(mlir::DialectRegistry& registry);

}  // namespace tenon::compiler::tfl

#endif  // TENON_COMPILER_TFL_DIALECT_H_
