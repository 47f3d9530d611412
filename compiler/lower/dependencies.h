// What has to run before what, in functions without regions.
#ifndef TENON_COMPILER_LOWER_DEPENDENCIES_H_
#define TENON_COMPILER_LOWER_DEPENDENCIES_H_

#include <vector>

#include "compiler/ir/functions.h"
#include "tenon/op_registry.h"

namespace tenon::compiler {

// The effects of ops, including those of the functions that they call.
class CallEffects {
 public:
  explicit CallEffects(const mlir::SymbolTable& symbols) : symbols_(symbols) {}

  Effects Of(mlir::Operation* op, int depth = 0);

 private:
  const mlir::SymbolTable& symbols_;
  llvm::DenseMap<mlir::Operation*, Effects> functions_;
};

// Whether two ops with these effects have to keep their order.
inline bool Conflict(Effects a, Effects b) {
  return std::max(a, b) == Effects::kWrites && std::min(a, b) != Effects::kNone;
}

// One op, and the earlier steps that it needs, by position.
struct Step {
  mlir::Operation* op = nullptr;
  llvm::SmallVector<int, 2> producers;
  llvm::SmallVector<int, 2> after;  // For the sake of their effects.
};

// The function's ops in order, without its constants and its return.
std::vector<Step> StepsOf(FuncOp function, CallEffects& effects);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_LOWER_DEPENDENCIES_H_
