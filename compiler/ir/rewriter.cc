#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

void Rewriter::OnCreate(mlir::Operation* op) {
  created_.push_back(op);
  maybe_dead_.push_back(op);
}

mlir::Operation* Rewriter::Retype(mlir::Operation* op, mlir::ValueRange operands,
                                  mlir::TypeRange types) {
  Erase(op);
  return Recreate(op, op->getName().getStringRef(), operands, types);
}

bool Rewriter::Replace(mlir::Operation* op, mlir::ValueRange values) {
  for (auto [result, value] : llvm::zip_equal(op->getResults(), values)) Replace(result, value);
  return Erase(op);
}

bool Rewriter::Replace(mlir::Value value, mlir::Value replacement) {
  const bool is_new = llvm::is_contained(llvm::reverse(created_), replacement.getDefiningOp());
  if (is_new && !IsConstant(replacement) && RankOf(value) >= 0) {
    replacement.setType(value.getType());
  }
  value.replaceAllUsesWith(replacement);
  if (mlir::Operation* producer = value.getDefiningOp()) maybe_dead_.push_back(producer);
  return true;
}

bool Rewriter::Erase(mlir::Operation* op) {
  replaced_.insert(op);
  maybe_dead_.push_back(op);
  return true;
}

void Rewriter::EraseDeadOps(absl::FunctionRef<void(mlir::Operation*)> on_erase) {
  llvm::SmallDenseSet<mlir::Operation*, 16> erased;
  while (!maybe_dead_.empty()) {
    mlir::Operation* op = maybe_dead_.pop_back_val();
    if (erased.contains(op) || !op->use_empty() || !(replaced_.contains(op) || IsDead(op))) {
      continue;
    }
    op->walk([&](mlir::Operation* inner) {
      for (mlir::Value operand : inner->getOperands()) {
        if (mlir::Operation* producer = operand.getDefiningOp()) maybe_dead_.push_back(producer);
      }
      erased.insert(inner);
      on_erase(inner);
    });
    op->erase();
  }
  llvm::erase_if(created_, [&](mlir::Operation* op) { return erased.contains(op); });
  replaced_.clear();
}

bool IsDead(mlir::Operation* op) {
  return op->use_empty() && !OpName(op).empty() && !Is(op, "Yield") &&
         EffectsOf(op) <= Effects::kReads;
}

class RuleDriver {
 public:
  explicit RuleDriver(std::initializer_list<Rule> rules) : rules_(rules) {}

  // Visits every op once, and the ops that rules make on the way.
  bool Sweep(mlir::Operation* root) {
    root->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
      if (op != root && !OpName(op).empty()) stack_.push_back(op);
    });
    std::ranges::reverse(stack_);
    waiting_.insert_range(stack_);
    // Rules that undo each other are a bug, but must not hang the compiler.
    int64_t changes_left = kMaxChangesPerOp * std::ssize(stack_);
    bool changed = false;
    while (!stack_.empty()) {
      mlir::Operation* op = stack_.pop_back_val();
      if (waiting_.erase(op) && changes_left > 0 && Visit(op)) {
        changed = true;
        --changes_left;
      }
    }
    return changed;
  }

 private:
  static constexpr int64_t kMaxChangesPerOp = 64;

  bool Visit(mlir::Operation* op) {
    if (IsDead(op)) {
      return Try(op, [](auto* dead, Rewriter& rewriter) { return rewriter.Erase(dead); });
    }
    return llvm::any_of(rules_, [&](Rule rule) { return Try(op, rule); });
  }

  bool Try(mlir::Operation* op, Rule rule) {
    Rewriter rewriter(op);
    const bool changed = rule(op, rewriter);
    rewriter.EraseDeadOps([&](mlir::Operation* erased) { waiting_.erase(erased); });
    for (mlir::Operation* created : llvm::reverse(rewriter.created_)) {
      stack_.push_back(created);
      waiting_.insert(created);
    }
    return changed;
  }

  llvm::ArrayRef<Rule> rules_;
  llvm::SmallVector<mlir::Operation*, 0> stack_;
  llvm::DenseSet<mlir::Operation*> waiting_;  // Those on the stack that still exist.
};

bool ApplyRules(mlir::Operation* root, std::initializer_list<Rule> rules) {
  constexpr int kMaxSweeps = 16;
  RuleDriver driver(rules);
  int sweeps = 0;
  while (sweeps < kMaxSweeps && driver.Sweep(root)) ++sweeps;
  return sweeps > 0;
}

}  // namespace tenon::compiler
