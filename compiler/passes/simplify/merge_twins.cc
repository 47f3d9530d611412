// Common subexpression elimination. MLIR's own pass leaves alone ops that it does not know.
#include "absl/container/flat_hash_set.h"
#include "compiler/ir/functions.h"
#include "compiler/passes/simplify/simplify.h"

namespace tenon::compiler {
namespace {

struct Hash {
  size_t operator()(mlir::Operation* op) const {
    return llvm::hash_combine(op->getName(), op->getRawDictionaryAttrs(),
                              llvm::hash_combine_range(op->operand_begin(), op->operand_end()));
  }
};

// Twins have the same shapes, whatever names their types give the sizes.
struct AreTwins {
  bool operator()(mlir::Operation* a, mlir::Operation* b) const {
    return a->getName() == b->getName() &&
           a->getRawDictionaryAttrs() == b->getRawDictionaryAttrs() &&
           llvm::equal(a->getOperands(), b->getOperands()) &&
           DTypesOf(a->getResultTypes()) == DTypesOf(b->getResultTypes());
  }
};

using VisibleOps = absl::flat_hash_set<mlir::Operation*, Hash, AreTwins>;

bool MergeInBlock(mlir::Block& block, VisibleOps& visible) {
  bool changed = false;
  llvm::SmallVector<mlir::Operation*> added;
  for (mlir::Operation& op : llvm::make_early_inc_range(OpsBeforeYield(block))) {
    for (mlir::Region& region : op.getRegions()) changed |= MergeInBlock(region.front(), visible);
    // A shared list would be copied by whichever of its users changes it first.
    if (op.getNumRegions() > 0 || EffectsOf(&op) != Effects::kNone ||
        llvm::is_contained(DTypesOf(op.getResultTypes()), DType::kVariant)) {
      continue;
    }
    if (const auto [twin, is_new] = visible.insert(&op); is_new) {
      added.push_back(&op);
    } else {
      op.replaceAllUsesWith(*twin);
      op.erase();
      changed = true;
    }
  }
  for (mlir::Operation* op : added) visible.erase(op);
  return changed;
}

}  // namespace

bool MergeTwins(mlir::ModuleOp module) {
  bool changed = false;
  VisibleOps visible;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!function.isExternal()) changed |= MergeInBlock(function.front(), visible);
  }
  return changed;
}

}  // namespace tenon::compiler
