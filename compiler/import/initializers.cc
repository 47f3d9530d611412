#include "compiler/import/initializers.h"

#include <set>

#include "compiler/ir/functions.h"
#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"

namespace tenon::compiler {
namespace {

bool PruneOnce(mlir::ModuleOp module, const std::vector<FuncOp>& initializers) {
  std::set<ResourceKey> needed;
  module.walk([&](mlir::Operation* op) {
    if (const std::optional<ResourceKey> key = NamedResourceOf(op)) {
      for (mlir::Operation* user : op->getUsers()) {
        if (!llvm::is_contained(initializers, user->getParentOp()) || FilledBy(user) != key) {
          needed.insert(*key);
        }
      }
    }
  });
  bool changed = false;
  for (FuncOp initializer : initializers) {
    for (mlir::Operation& op : llvm::make_early_inc_range(llvm::reverse(initializer.front()))) {
      const std::optional<ResourceKey> filled = FilledBy(&op);
      if ((filled && !needed.contains(*filled)) || IsDead(&op) ||
          (op.use_empty() && (NamedResourceOf(&op) || Is(&op, "ReadFile")))) {
        op.erase();
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace

mlir::Value BeforeLoops(mlir::Value value) {
  while (true) {
    const auto argument = llvm::dyn_cast<mlir::BlockArgument>(value);
    mlir::Operation* loop = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
    if (!Is(loop, "WhileRegion")) return value;
    const unsigned index =
        argument ? argument.getArgNumber() : llvm::cast<mlir::OpResult>(value).getResultNumber();
    mlir::Region& body = loop->getRegion(1);
    if (YieldOf(body)->getOperand(index) != body.getArgument(index)) return value;
    value = loop->getOperand(index);
  }
}

std::optional<ResourceKey> ResourceUsedBy(mlir::Operation* op) {
  return NamedResourceOf(BeforeLoops(op->getOperand(0)).getDefiningOp());
}

void SkipIdentities(mlir::Operation* root) {
  root->walk([](mlir::Operation* op) {
    if (!Is(op, "Identity") || op->getNumOperands() != 1 || op->getNumResults() != 1 ||
        DTypeOf(op->getOperand(0)) != DTypeOf(op->getResult(0))) {
      return;
    }
    op->getResult(0).replaceAllUsesWith(op->getOperand(0));
    op->erase();
  });
}

std::optional<ResourceKey> FilledBy(mlir::Operation* op) {
  const auto is_handle = [](mlir::Value value) { return DTypeOf(value) == DType::kResource; };
  if (op->getNumOperands() == 0 || !op->use_empty() || op->getNumRegions() > 0 ||
      !FunctionsNamedBy(op).empty() || llvm::any_of(op->getOperands().drop_front(), is_handle)) {
    return std::nullopt;
  }
  return ResourceUsedBy(op);
}

void PruneInitializers(mlir::ModuleOp module) {
  // One variable's first value may be computed from another's.
  constexpr int kMaxRounds = 8;
  const std::vector<FuncOp> initializers = InitializersOf(module);
  InlineInto(module, initializers);
  for (FuncOp initializer : initializers) SkipIdentities(initializer);
  for (int round = 0; round < kMaxRounds && PruneOnce(module, initializers); ++round) {
  }
  RemoveUnreachableFunctions(module);
}

}  // namespace tenon::compiler
