// Turns regions back into functions. What a region read from outside becomes an argument, but a
// constant is copied in.
#include "compiler/ir/functions.h"
#include "compiler/ir/rewriter.h"
#include "compiler/passes/passes.h"
#include "llvm/ADT/SetVector.h"

namespace tenon::compiler {
namespace {

llvm::SmallVector<mlir::Value> CapturesOf(mlir::Operation* op) {
  llvm::SmallSetVector<mlir::Value, 8> captures;
  op->walk([&](mlir::Operation* inner) {
    for (mlir::Value value : inner->getOperands()) {
      if (inner != op && value.getParentRegion()->getParentOp() != op && !IsConstant(value)) {
        captures.insert(value);
      }
    }
  });
  return {captures.begin(), captures.end()};
}

// Outlines one op, whose regions hold no regions.
class Outliner {
 public:
  Outliner(mlir::Operation* op, mlir::SymbolTable& symbols, std::vector<FuncOp>& batch_bodies)
      : op_(op),
        symbols_(symbols),
        batch_bodies_(batch_bodies),
        builder_(op),
        captures_(CapturesOf(op)) {}

  void Run() {
    llvm::StringRef name = op_->getName().getStringRef();
    name.consume_back("Region");
    mlir::OperationState state(op_->getLoc(), name, op_->getOperands(), op_->getResultTypes());
    state.addOperands(captures_);
    if (Is(op_, "WhileRegion")) {
      mlir::Operation* yield = YieldOf(op_->getRegion(1));
      yield->insertOperands(yield->getNumOperands(), captures_);
      llvm::append_range(state.types, mlir::ValueRange(captures_).getTypes());
      state.addAttribute("cond", MoveToFunction(op_->getRegion(0), "while_cond"));
      state.addAttribute("body", MoveToFunction(op_->getRegion(1), "while_body"));
    } else if (Is(op_, "IfRegion")) {
      state.addAttribute("then_branch", MoveToFunction(op_->getRegion(0), "then"));
      state.addAttribute("else_branch", MoveToFunction(op_->getRegion(1), "else"));
    } else if (Is(op_, "MapRegion")) {
      state.name = mlir::OperationName("tf_mlrt.tf_map_fn", op_->getContext());
      state.addAttribute("body_fn", MoveToFunction(op_->getRegion(0), "MapFnBody"));
    } else if (Is(op_, "CaseRegion")) {
      llvm::SmallVector<mlir::Attribute> branches;
      for (mlir::Region& region : op_->getRegions()) {
        branches.push_back(MoveToFunction(region, "branch"));
      }
      state.addAttribute("branches", builder_.getArrayAttr(branches));
    } else {
      const int batched = NumBatchedOperands(op_);
      state.addAttributes(op_->getAttrs());
      state.attributes.set("f", ShareBody(MoveToFunction(op_->getRegion(0), "batch")));
      state.attributes.set("operandSegmentSizes",
                           builder_.getDenseI32ArrayAttr(
                               {batched, static_cast<int>(state.operands.size()) - batched}));
    }
    op_->replaceAllUsesWith(builder_.create(state)->getResults().take_front(op_->getNumResults()));
    op_->erase();
  }

 private:
  // Requests share a batch only if they run one function, so inlining must not leave copies of it.
  mlir::Attribute ShareBody(mlir::Attribute name) {
    FuncOp function = Lookup(symbols_, name);
    for (FuncOp earlier : batch_bodies_) {
      if (mlir::OperationEquivalence::isRegionEquivalentTo(
              &earlier.getBody(), &function.getBody(),
              mlir::OperationEquivalence::IgnoreLocations)) {
        symbols_.erase(function);
        return mlir::SymbolRefAttr::get(earlier);
      }
    }
    batch_bodies_.push_back(function);
    return name;
  }

  mlir::Attribute MoveToFunction(mlir::Region& region, const char* role) {
    auto parent = op_->getParentOfType<FuncOp>();
    FuncOp function = AddFunction(symbols_, parent.getName() + "/" + role, parent);
    function.getBody().takeBody(region);
    PassAsArguments(captures_, function);
    mlir::Operation* yield = &function.front().back();
    mlir::OpBuilder builder(yield);
    mlir::func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
    yield->erase();
    CopyConstantsInto(function);
    UpdateType(function);
    return mlir::SymbolRefAttr::get(function);
  }

  mlir::Operation* op_;
  mlir::SymbolTable& symbols_;
  std::vector<FuncOp>& batch_bodies_;
  mlir::OpBuilder builder_;
  llvm::SmallVector<mlir::Value> captures_;
};

// A name means nothing outside the function that gave it.
void ForgetSizeNames(mlir::ValueRange values) {
  for (mlir::Value value : values) {
    if (auto type = llvm::dyn_cast<mlir::RankedTensorType>(value.getType())) {
      value.setType(type.dropEncoding());
    }
  }
}

}  // namespace

absl::Status Outline(mlir::ModuleOp module) {
  mlir::SymbolTable symbols(module);
  std::vector<FuncOp> batch_bodies;
  for (FuncOp function : llvm::to_vector(module.getOps<FuncOp>())) {
    if (function.isExternal()) continue;
    function.walk([](mlir::Block* block) {
      ForgetSizeNames(block->getArguments());
      for (mlir::Operation& op : *block) ForgetSizeNames(op.getResults());
    });
    function.walk([&](mlir::Operation* op) {
      if (!OpName(op).empty() && op->getNumRegions() > 0) Outliner(op, symbols, batch_bodies).Run();
    });
    UpdateType(function);
  }
  EraseUnusedConstants(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
