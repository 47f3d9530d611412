// A counting loop whose trips only fill lists becomes a map, whose trips may run on any threads.
#include "compiler/ir/functions.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

namespace tenon::compiler {
namespace {

// A map's body may not suspend, and its trips have no order.
bool HasIndependentTrips(mlir::Operation* loop) {
  const auto may_suspend = [](mlir::Operation* op) {
    const bool is_async = DefOf(op) != nullptr && DefOf(op)->kind() == OpKind::kAsync;
    return is_async ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return EffectsOf(loop) <= Effects::kChecks && !loop->walk(may_suspend).wasInterrupted() &&
         llvm::all_of(OpsBeforeYield(loop->getRegion(0).front()),
                      [](mlir::Operation& op) { return EffectsOf(&op) == Effects::kNone; });
}

mlir::Operation* Create(mlir::OpBuilder& builder, mlir::Location at, llvm::StringRef name,
                        mlir::ValueRange operands, mlir::TypeRange types = {}, int regions = 0) {
  mlir::OperationState state(at, name, operands, types);
  for (int i = 0; i < regions; ++i) state.addRegion()->emplaceBlock();
  return builder.create(state);
}

// Outline turns tf.MapRegion into tf_mlrt.tf_map_fn.
mlir::Operation* BuildMap(mlir::Operation* loop, const Counting& counting,
                          llvm::ArrayRef<Collection> lists, mlir::OpBuilder& builder) {
  llvm::SmallVector<mlir::Type> types;
  llvm::SmallVector<mlir::Value> items;
  for (const Collection& list : lists) {
    types.push_back(list.stack->getResult(0).getType());
    items.push_back(list.item());
  }
  mlir::Operation* map = Create(builder, loop->getLoc(), "tf.MapRegion", counting.limit, types, 1);
  map->getRegion(0).takeBody(loop->getRegion(1));
  mlir::Block& body = map->getRegion(0).front();
  body.back().setOperands(items);
  for (const Collection& list : lists) list.set_item->erase();
  body.eraseArguments([&](mlir::BlockArgument argument) { return argument != counting.counter; });
  return map;
}

// A map needs a trip to learn its results' shapes. With none, the empty lists are stacked as
// before.
mlir::Operation* BuildGuardedMap(mlir::Operation* loop, const Counting& counting,
                                 llvm::ArrayRef<Collection> lists, mlir::OpBuilder& builder,
                                 Rewriter& rewriter) {
  const mlir::Location at = loop->getLoc();
  const mlir::Value has_trips =
      rewriter.Build("Greater", {counting.limit, rewriter.IntScalar(0)}, {}, DType::kBool);
  mlir::Operation* map = BuildMap(loop, counting, lists, builder);
  mlir::Operation* guard = Create(builder, at, "tf.IfRegion", has_trips, map->getResultTypes(), 2);
  builder.setInsertionPointToEnd(&guard->getRegion(0).front());
  map->moveBefore(Create(builder, at, "tf.Yield", map->getResults()));
  builder.setInsertionPointToEnd(&guard->getRegion(1).front());
  llvm::SmallVector<mlir::Value> empties;
  for (const Collection& list : lists) {
    const mlir::Value empty = builder.clone(*list.reserve)->getResult(0);
    const mlir::Value shape =
        builder.clone(*list.stack->getOperand(1).getDefiningOp())->getResult(0);
    mlir::Operation* stack = builder.clone(*list.stack);
    stack->setOperands({empty, shape});
    empties.push_back(stack->getResult(0));
  }
  Create(builder, at, "tf.Yield", empties);
  return guard;
}

bool ConvertLoop(mlir::Operation* loop, Rewriter& rewriter) {
  const std::optional<Counting> counting =
      Is(loop, "WhileRegion") ? CountingOf(loop) : std::nullopt;
  if (!counting || !loop->getResult(counting->counter.getArgNumber()).use_empty()) return false;
  llvm::SmallVector<Collection> lists;
  for (unsigned i = 0; i < loop->getNumResults(); ++i) {
    if (i == counting->counter.getArgNumber()) continue;
    const std::optional<Collection> list = CollectionOf(loop, i);
    if (!list || !list->HasOneItemPerTrip(*counting)) return false;
    lists.push_back(*list);
  }
  if (lists.empty() || !HasIndependentTrips(loop)) return false;
  mlir::OpBuilder builder(loop);
  mlir::Operation* map = counting->trips > 0
                             ? BuildMap(loop, *counting, lists, builder)
                             : BuildGuardedMap(loop, *counting, lists, builder, rewriter);
  for (const auto [list, stacked] : llvm::zip(lists, map->getResults())) {
    rewriter.Replace(list.stack, stacked);
  }
  return rewriter.Erase(loop);
}

}  // namespace

absl::Status WhileToMapFn(mlir::ModuleOp module) {
  llvm::SmallVector<mlir::Operation*> loops;
  module.walk([&](mlir::Operation* op) {
    if (Is(op, "WhileRegion")) loops.push_back(op);
  });
  for (mlir::Operation* loop : loops) {
    Rewriter rewriter(loop);
    ConvertLoop(loop, rewriter);
  }
  ApplyRules(module, {});
  return Outline(module);
}

}  // namespace tenon::compiler
