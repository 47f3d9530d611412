// Op keys, the lowering of each tf op to one instruction, and the merging of awaits.
#include "compiler/dialects/mlrt.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/lower/dependencies.h"
#include "compiler/lower/lower.h"

namespace tenon::compiler {
namespace {

// Constants and control flow are instructions of their own. Every other tf op is a node.
bool IsNode(mlir::Operation* op) {
  return !OpName(op).empty() && op->getNumRegions() == 0 &&
         !IsAnyOf(op,
                  {"Const", "NoOp", "Yield", "If", "StatelessIf", "Case", "StatelessCase", "While",
                   "StatelessWhile", "PartitionedCall", "StatefulPartitionedCall", "LegacyCall"});
}

mlir::DictionaryAttr OwnAttributes(mlir::Operation* op) {
  mlir::NamedAttrList attributes(op->getAttrDictionary());
  attributes.erase(kOpKey);
  attributes.erase("device");
  return attributes.empty() ? nullptr : attributes.getDictionary(op->getContext());
}

class FunctionLowering {
 public:
  FunctionLowering(FuncOp function, const llvm::DenseMap<mlir::Operation*, Effects>& effects)
      : block_(function.front()), builder_(function), effects_(effects) {}

  absl::Status Run() {
    for (mlir::Operation* op : llvm::to_vector(llvm::make_pointer_range(block_))) {
      builder_.setInsertionPoint(op);
      AwaitWhatIsNeededBy(op);
      if (IsNode(op) && !op->getAttrOfType<mlir::IntegerAttr>(kOpKey)) {
        return At(op, InvalidArgument("it has no op key; run --tf-mlrt-assign-op-key first"));
      }
      if (const OpDef* def = DefOf(op); def != nullptr && def->kind() == OpKind::kAsync) {
        Start(op);
      } else if (mlir::Operation* lowered = Lower(op)) {
        op->replaceAllUsesWith(lowered);
        op->erase();
      }
    }
    return absl::OkStatus();
  }

 private:
  // An asynchronous op that nothing has waited for yet.
  struct Running {
    mlir::Operation* original;
    mlir::Operation* started;
  };

  void Start(mlir::Operation* op) {
    if (!Is(op, "BatchFunction")) return StartAs<tf_mlrt::AsyncExecuteOp>(op);
    op->setAttr("_num_batched", builder_.getI64IntegerAttr(NumBatchedOperands(op)));
    op->setAttr("_has_side_effects", builder_.getBoolAttr(effects_.lookup(op) == Effects::kWrites));
    op->removeAttr("operandSegmentSizes");
    StartAs<tf_mlrt::BatchFunctionOp>(op);
  }

  template <typename Lowered>
  void StartAs(mlir::Operation* op) {
    const llvm::SmallVector<mlir::Type> futures(op->getNumResults(),
                                                builder_.getType<mlrt::FutureType>());
    running_.push_back({op, Lowered::create(builder_, op->getLoc(), futures, op->getOperands(),
                                            OpName(op), KeyOf(op), OwnAttributes(op),
                                            builder_.getTypeArrayAttr(op->getResultTypes()))});
  }

  // Waits as late as possible: at a result's first use, at a conflicting effect, or at the end.
  void AwaitWhatIsNeededBy(mlir::Operation* op) {
    llvm::erase_if(running_, [&](const Running& running) {
      if (op != &block_.back() && !llvm::is_contained(running.original->getUsers(), op) &&
          !Conflict(effects_.lookup(running.original), effects_.lookup(op))) {
        return false;
      }
      for (auto [result, future] :
           llvm::zip(running.original->getResults(), running.started->getResults())) {
        result.replaceAllUsesWith(
            tf_mlrt::AwaitOp::create(builder_, result.getLoc(), result.getType(), future));
      }
      running.original->erase();
      return true;
    });
  }

  static uint32_t KeyOf(mlir::Operation* op) {
    return op->getAttrOfType<mlir::IntegerAttr>(kOpKey).getValue().getLimitedValue();
  }

  // Null if the op is lowered already.
  mlir::Operation* Lower(mlir::Operation* op) {
    const mlir::Location at = op->getLoc();
    const mlir::TypeRange types = op->getResultTypes();
    const mlir::ValueRange operands = op->getOperands();
    if (IsNode(op)) {
      return tf_mlrt::ExecuteOp::create(builder_, at, types, operands, OpName(op), KeyOf(op),
                                        OwnAttributes(op));
    }
    if (Is(op, "Const")) {
      return tf_mlrt::ConstOp::create(builder_, at, types, operands,
                                      builder_.getNamedAttr("value", op->getAttr("value")));
    }
    if (Is(op, "PartitionedCall")) {
      return mlrt::CallOp::create(builder_, at, types,
                                  op->getAttrOfType<mlir::FlatSymbolRefAttr>("f"), operands);
    }
    if (Is(op, "If")) {
      const auto branches = BranchesOf(op);
      return mlrt::CondOp::create(builder_, at, types, operands[0], operands.drop_front(),
                                  branches[0], branches[1]);
    }
    if (Is(op, "Case")) {
      return mlrt::CaseOp::create(builder_, at, types, operands[0], operands.drop_front(),
                                  op->getAttrOfType<mlir::ArrayAttr>("branches"));
    }
    if (auto map = llvm::dyn_cast<tf_mlrt::TfMapFnOp>(op)) {
      return tf_mlrt::MapFnOp::create(builder_, at, types, map.getCount(), map.getArgs(),
                                      map.getBodyFn());
    }
    if (llvm::isa<tf_mlrt::TfAwaitOp>(op)) {
      return tf_mlrt::AwaitOp::create(builder_, at, types, operands[0]);
    }
    if (llvm::isa<tf_mlrt::TfPromiseOp>(op)) {
      return tf_mlrt::PromiseOp::create(builder_, at, operands[0], operands[1]);
    }
    return nullptr;
  }

  mlir::Block& block_;
  mlir::OpBuilder builder_;
  const llvm::DenseMap<mlir::Operation*, Effects>& effects_;
  llvm::SmallVector<Running> running_;
};

// Replaces each run of two or more `One` ops by an `All`.
template <typename One, typename All>
void FuseRuns(mlir::Block& block) {
  llvm::SmallVector<mlir::Operation*> run;
  for (mlir::Operation& op : block) {
    if (llvm::isa<One>(op)) {
      run.push_back(&op);
      continue;
    }
    if (run.size() > 1) {
      llvm::SmallVector<mlir::Value> futures;
      llvm::SmallVector<mlir::Value> values;
      for (mlir::Operation* await : run) {
        futures.push_back(await->getOperand(0));
        llvm::append_range(values, await->getResults());
      }
      mlir::OpBuilder builder(&op);
      auto all = All::create(builder, run[0]->getLoc(), mlir::TypeRange(mlir::ValueRange(values)),
                             futures, llvm::ArrayRef<mlir::NamedAttribute>());
      for (auto [value, fused] : llvm::zip(values, all->getResults())) {
        value.replaceAllUsesWith(fused);
      }
      for (mlir::Operation* await : run) await->erase();
    }
    run.clear();
  }
}

}  // namespace

absl::Status AssignOpKeys(mlir::ModuleOp module) {
  mlir::Builder builder(module);
  int32_t next_key = 0;
  module.walk([&](mlir::Operation* op) {
    if (IsNode(op)) {
      op->setAttr(kOpKey, builder.getI32IntegerAttr(next_key++));
    }
  });
  return absl::OkStatus();
}

absl::Status LowerToMlrt(mlir::ModuleOp module) {
  const mlir::SymbolTable symbols(module);
  CallEffects call_effects(symbols);
  llvm::DenseMap<mlir::Operation*, Effects> effects;
  module.walk([&](mlir::Operation* op) {
    if (llvm::isa_and_present<FuncOp>(op->getParentOp())) effects[op] = call_effects.Of(op);
  });
  for (FuncOp function : module.getOps<FuncOp>()) {
    if (function.isExternal()) continue;
    const auto writes = [&](mlir::Operation& op) {
      return effects.lookup(&op) == Effects::kWrites;
    };
    if (function.isPublic() && llvm::any_of(function.front().without_terminator(), writes)) {
      function->setAttr(kHasSideEffects, mlir::BoolAttr::get(module.getContext(), true));
    }
    TENON_RETURN_IF_ERROR(FunctionLowering(function, effects).Run());
  }
  return absl::OkStatus();
}

absl::Status FuseAwaits(mlir::ModuleOp module) {
  module.walk([](mlir::Block* block) {
    FuseRuns<tf_mlrt::AwaitOp, tf_mlrt::AwaitAllOp>(*block);
    FuseRuns<mlrt::AwaitControlOp, mlrt::AwaitAllControlOp>(*block);
    FuseRuns<mlrt::AwaitHandleOp, mlrt::AwaitAllHandleOp>(*block);
  });
  return absl::OkStatus();
}

}  // namespace tenon::compiler
