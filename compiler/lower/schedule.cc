// The loader turns each straight run of planned ops into one plan, so the fewer runs the better.
#include <algorithm>
#include <numeric>
#include <vector>

#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "compiler/lower/dependencies.h"
#include "compiler/lower/lower.h"

namespace tenon::compiler {
namespace {

bool IsPlanned(mlir::Operation* op) {
  const OpDef* def = DefOf(op);
  return def != nullptr && def->kind() == OpKind::kPlanned;
}

// A list changes in place only at its last use, so its users keep their order.
void OrderUsersOfLists(std::vector<Step>& steps) {
  llvm::DenseMap<mlir::Value, int> last_users;
  for (auto [position, step] : llvm::enumerate(steps)) {
    for (mlir::Value input : InputsOf(step.op)) {
      if (DTypeOf(input) != DType::kVariant) continue;
      if (last_users.contains(input)) step.after.push_back(last_users[input]);
      last_users[input] = static_cast<int>(position);
    }
  }
}

// Steps run phase by phase. Odd phases have the planned ops, and even ones the others.
using Phases = std::vector<int>;

// Takes ops of one kind for as long as any is ready.
Phases EarliestPhases(const std::vector<Step>& steps) {
  Phases phases(steps.size());
  for (auto [step, phase] : llvm::zip_equal(steps, phases)) {
    for (int needed : llvm::concat<const int>(step.producers, step.after)) {
      phase = std::max(phase, phases[needed]);
    }
    if ((phase % 2 == 1) != IsPlanned(step.op)) ++phase;
  }
  return phases;
}

// The same phases, but each planned op waits until just before it is needed.
Phases LatestPhases(const std::vector<Step>& steps, const Phases& earliest) {
  const int last = std::ranges::max(earliest);
  Phases phases(steps.size(), last);
  for (int i = static_cast<int>(steps.size()) - 1; i >= 0; --i) {
    if (earliest[i] % 2 == 0) {
      phases[i] = earliest[i];
    } else if (phases[i] % 2 == 0) {
      --phases[i];
    }
    for (int needed : llvm::concat<const int>(steps[i].producers, steps[i].after)) {
      phases[needed] = std::min(phases[needed], phases[i]);
    }
  }
  return phases;
}

// How many results leave their plan. Each of them is allocated, where others lie in its arena.
int64_t CountEscapes(const std::vector<Step>& steps, const Phases& phases) {
  llvm::DenseMap<mlir::Operation*, int> phase_of;
  for (auto [step, phase] : llvm::zip_equal(steps, phases)) phase_of[step.op] = phase;
  int64_t count = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (phases[i] % 2 == 0) continue;
    const auto is_outside = [&](mlir::Operation* user) {
      return phase_of.lookup(user) != phases[i];
    };
    for (mlir::Value result : steps[i].op->getResults()) {
      count += llvm::any_of(result.getUsers(), is_outside) ? 1 : 0;
    }
  }
  return count;
}

void ScheduleFunction(FuncOp function, CallEffects& effects) {
  std::vector<Step> steps = StepsOf(function, effects);
  if (steps.empty()) return;
  OrderUsersOfLists(steps);
  Phases phases = EarliestPhases(steps);
  // An op that waits keeps its operands alive, and a write would then have to copy its variable.
  const auto writes = [&](const Step& step) { return effects.Of(step.op) == Effects::kWrites; };
  if (llvm::none_of(steps, writes)) {
    Phases latest = LatestPhases(steps, phases);
    if (CountEscapes(steps, latest) < CountEscapes(steps, phases)) phases = std::move(latest);
  }
  std::vector<int> order(steps.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(phases[i], i); });
  mlir::Operation* end = &function.front().back();
  for (int i : order) steps[i].op->moveBefore(end);
}

}  // namespace

absl::Status Schedule(mlir::ModuleOp module) {
  const mlir::SymbolTable symbols(module);
  CallEffects effects(symbols);
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!function.isExternal()) ScheduleFunction(function, effects);
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
