// Inlines calls, and gives control flow its region form, so that a signature is one function.
#include "compiler/ir/functions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// Past these, calls stay calls. A few functions that each call the next twice would otherwise grow
// without bound, and passes recurse into regions.
constexpr int64_t kMaxGrowth = 200'000;
constexpr int kMaxDepth = 16;

using Functions = llvm::SetVector<mlir::Operation*>;

bool NamesAnyOf(mlir::Operation* op, const Functions& functions, const mlir::SymbolTable& symbols) {
  return llvm::any_of(FunctionsNamedBy(op), [&](mlir::Attribute name) {
    return functions.contains(Lookup(symbols, name));
  });
}

int64_t CountOps(mlir::Operation* root) {
  int64_t count = 0;
  root->walk([&](mlir::Operation*) { ++count; });
  return count;
}

// The functions from which no chain of calls leads into a cycle, each after those that it calls.
Functions FiniteFunctions(mlir::ModuleOp module, const mlir::SymbolTable& symbols) {
  llvm::DenseMap<mlir::Operation*, llvm::SmallVector<mlir::Operation*>> callers;
  llvm::DenseMap<mlir::Operation*, int> open_calls;
  llvm::SmallVector<mlir::Operation*> finite;
  for (FuncOp function : module.getOps<FuncOp>()) {
    function.walk([&](mlir::Operation* op) {
      for (mlir::Attribute name : FunctionsNamedBy(op)) {
        callers[Lookup(symbols, name)].push_back(function);
        ++open_calls[function];
      }
    });
    if (open_calls[function] == 0) finite.push_back(function);
  }
  for (size_t i = 0; i < finite.size(); ++i) {
    for (mlir::Operation* caller : callers.lookup(finite[i])) {
      if (--open_calls[caller] == 0) finite.push_back(caller);
    }
  }
  return {finite.begin(), finite.end()};
}

// Those of `finite` that lead to a random op with a seed.
Functions SeededFunctions(const Functions& finite, const mlir::SymbolTable& symbols) {
  Functions seeded;
  for (mlir::Operation* function : finite) {
    function->walk([&](mlir::Operation* op) {
      if (IsSeeded(op) || NamesAnyOf(op, seeded, symbols)) seeded.insert(function);
    });
  }
  return seeded;
}

std::vector<FuncOp> RootsOf(mlir::ModuleOp module) {
  std::vector<FuncOp> roots;
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isPublic() && !function.isExternal()) roots.push_back(function);
  }
  llvm::append_range(roots, InitializersOf(module));
  return roots;
}

// Starting at the roots copies each op once, where starting at the leaves would copy it for every
// level of calls above it.
class Inliner {
 public:
  // It inlines the calls of `callees`, and gives regions to the control flow that names one.
  Inliner(mlir::ModuleOp module, const mlir::SymbolTable& symbols, Functions callees)
      : symbols_(symbols), callees_(std::move(callees)), budget_(CountOps(module) + kMaxGrowth) {}

  void Expand(mlir::Block& block, int depth = 0) {
    for (mlir::Operation* op = &block.front(); op != nullptr;) {
      mlir::Operation* previous = op->getPrevNode();
      if (InlineCall(op) || (depth < kMaxDepth && GiveRegions(op))) {
        op->erase();
        op = previous == nullptr ? &block.front() : previous->getNextNode();
        continue;
      }
      for (mlir::Region& region : op->getRegions()) Expand(region.front(), depth + 1);
      op = op->getNextNode();
    }
  }

 private:
  bool InlineCall(mlir::Operation* op) {
    if (!Is(op, "PartitionedCall")) return false;
    FuncOp callee = Lookup(symbols_, op->getAttr("f"));
    if (!callees_.contains(callee) || budget_ < 0) return false;
    budget_ -= CountOps(callee);
    mlir::OpBuilder builder(op);
    op->replaceAllUsesWith(CloneBody(callee.front(), op->getOperands(), builder));
    return true;
  }

  bool GiveRegions(mlir::Operation* op) {
    const bool branches = IsAnyOf(op, {"If", "Case"});
    const bool batches = Is(op, "BatchFunction") && op->getNumRegions() == 0;
    if (!branches && !batches && !Is(op, "While")) return false;
    if (!NamesAnyOf(op, callees_, symbols_)) return false;
    mlir::OperationState state(op->getLoc(),
                               op->getName().getStringRef().str() + (batches ? "" : "Region"));
    state.addOperands(branches ? op->getOperands().take_front() : op->getOperands());
    state.addTypes(op->getResultTypes());
    if (branches) {
      for (mlir::Attribute branch : BranchesOf(op)) {
        AddCall(state.addRegion()->emplaceBlock(), branch, op->getOperands().drop_front(), op);
      }
    } else if (batches) {
      state.addAttributes(op->getAttrs());
      AddBody(state, state.attributes.erase("f"), op);
    } else {
      AddBody(state, op->getAttr("cond"), op);
      AddBody(state, op->getAttr("body"), op);
    }
    op->replaceAllUsesWith(mlir::OpBuilder(op).create(state));
    return true;
  }

  void AddBody(mlir::OperationState& state, mlir::Attribute callee, mlir::Operation* op) {
    mlir::Block& block = state.addRegion()->emplaceBlock();
    for (mlir::Type type : Lookup(symbols_, callee).getArgumentTypes()) {
      block.addArgument(type, op->getLoc());
    }
    AddCall(block, callee, block.getArguments(), op);
  }

  void AddCall(mlir::Block& block, mlir::Attribute callee, mlir::ValueRange arguments,
               mlir::Operation* op) {
    Builder builder(op);
    builder.setInsertionPointToEnd(&block);
    mlir::Operation* call =
        builder.Create("PartitionedCall", arguments, Lookup(symbols_, callee).getResultTypes(),
                       builder.getNamedAttr("f", callee));
    builder.Create("Yield", call->getResults());
  }

  const mlir::SymbolTable& symbols_;
  const Functions callees_;
  int64_t budget_;
};

}  // namespace

// TensorFlow gives each call site its own copy of a seeded op's generator, so this much inlining is
// part of a program's meaning.
absl::Status InlineSeeded(mlir::ModuleOp module) {
  const mlir::SymbolTable symbols(module);
  const Functions finite = FiniteFunctions(module, symbols);
  Inliner inliner(module, symbols, SeededFunctions(finite, symbols));
  for (FuncOp root : RootsOf(module)) inliner.Expand(root.front());
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (!finite.contains(function)) inliner.Expand(function.front());
  }
  return absl::OkStatus();
}

void InlineInto(mlir::ModuleOp module, llvm::ArrayRef<FuncOp> roots) {
  const mlir::SymbolTable symbols(module);
  Inliner inliner(module, symbols, FiniteFunctions(module, symbols));
  for (FuncOp root : roots) inliner.Expand(root.front());
  RemoveUnreachableFunctions(module);
}

absl::Status Inline(mlir::ModuleOp module) {
  InlineInto(module, RootsOf(module));
  return absl::OkStatus();
}

}  // namespace tenon::compiler
