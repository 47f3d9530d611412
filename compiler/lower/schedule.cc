// The loader turns each straight run of planned ops into one plan, so the fewer runs the better.
#include <array>
#include <queue>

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

// Takes ops of one kind for as long as any is ready, in their old order.
void ScheduleFunction(FuncOp function, CallEffects& effects) {
  std::vector<Step> steps = StepsOf(function, effects);
  OrderUsersOfLists(steps);
  std::vector<llvm::SmallVector<int, 2>> followers(steps.size());
  std::vector<int> missing(steps.size());
  std::array<std::priority_queue<int, std::vector<int>, std::greater<>>, 2> ready;
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (int needed : llvm::concat<int>(steps[i].producers, steps[i].after)) {
      followers[needed].push_back(i);
      ++missing[i];
    }
    if (missing[i] == 0) ready[IsPlanned(steps[i].op)].push(i);
  }
  mlir::Operation* end = &function.front().back();
  for (bool planned = false; !ready[0].empty() || !ready[1].empty(); planned = !planned) {
    while (!ready[planned].empty()) {
      const int next = ready[planned].top();
      ready[planned].pop();
      steps[next].op->moveBefore(end);
      for (int follower : followers[next]) {
        if (--missing[follower] == 0) ready[IsPlanned(steps[follower].op)].push(follower);
      }
    }
  }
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
