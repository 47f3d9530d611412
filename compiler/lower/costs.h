// Guessing how long ops take, from their static types.
#ifndef TENON_COMPILER_LOWER_COSTS_H_
#define TENON_COMPILER_LOWER_COSTS_H_

#include "compiler/ir/functions.h"

namespace tenon::compiler {

// Nanoseconds on one core, for a single row. A loop or an asynchronous op is never cheap.
class Costs {
 public:
  explicit Costs(const mlir::SymbolTable& symbols) : symbols_(symbols) {}

  double Of(mlir::Operation* op, int depth = 0);

 private:
  const mlir::SymbolTable& symbols_;
  llvm::DenseMap<mlir::Operation*, double> functions_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_LOWER_COSTS_H_
