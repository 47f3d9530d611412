#include "compiler/lower/dependencies.h"

#include "compiler/ir/ops.h"

namespace tenon::compiler {

Effects CallEffects::Of(mlir::Operation* op, int depth) {
  constexpr int kMaxDepth = 64;
  const llvm::SmallVector<mlir::FlatSymbolRefAttr> callees = FunctionsNamedBy(op);
  if (callees.empty()) return EffectsOf(op);
  Effects strongest = Effects::kNone;
  for (mlir::Attribute name : callees) {
    FuncOp callee = Lookup(symbols_, name);
    if (!callee || callee.isExternal() || depth > kMaxDepth) return Effects::kWrites;
    // A recursive call finds the worst assumed.
    if (functions_.try_emplace(callee, Effects::kWrites).second) {
      Effects inside = Effects::kNone;
      for (mlir::Operation& inner : callee.front().without_terminator()) {
        inside = std::max(inside, Of(&inner, depth + 1));
      }
      functions_[callee] = inside;
    }
    strongest = std::max(strongest, functions_[callee]);
  }
  return strongest;
}

std::vector<Step> StepsOf(FuncOp function, CallEffects& effects) {
  std::vector<Step> steps;
  llvm::DenseMap<mlir::Operation*, int> positions;
  std::optional<int> last_write;
  std::optional<int> last_check;
  llvm::SmallVector<int> reads_since;
  for (mlir::Operation& op : function.front().without_terminator()) {
    if (Is(&op, "Const")) continue;
    const int position = positions[&op] = static_cast<int>(steps.size());
    Step& step = steps.emplace_back(Step{&op});
    for (mlir::Value input : InputsOf(&op)) {
      if (const auto found = positions.find(input.getDefiningOp()); found != positions.end()) {
        step.producers.push_back(found->second);
      }
    }
    const Effects effect = effects.Of(&op);
    // A check may be all that keeps a later loop from running for ever.
    if (last_check && (effect == Effects::kChecks || !FunctionsNamedBy(&op).empty())) {
      step.after.push_back(*last_check);
    }
    if (effect == Effects::kChecks) last_check = position;
    if (effect == Effects::kNone) continue;
    if (last_write) step.after.push_back(*last_write);
    if (effect == Effects::kWrites) {
      step.after.append(std::exchange(reads_since, {}));
      last_write = position;
    } else {
      reads_since.push_back(position);
    }
  }
  return steps;
}

}  // namespace tenon::compiler
