// A counting loop whose trips only fill lists becomes a map, whose trips may run on any threads.
#include "compiler/ir/functions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/loops.h"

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

// A tf.MapRegion lasts only until the end of this pass, where it becomes a tf_mlrt.tf_map_fn.
mlir::Operation* BuildMap(mlir::Operation* loop, const Counting& counting,
                          llvm::ArrayRef<Collection> lists, Builder& builder) {
  llvm::SmallVector<mlir::Type> types;
  llvm::SmallVector<mlir::Value> items;
  for (const Collection& list : lists) {
    types.push_back(list.stack->getResult(0).getType());
    items.push_back(list.item());
  }
  mlir::Operation* map = builder.Create("MapRegion", counting.limit, types, {}, /*num_regions=*/1);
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
                                 llvm::ArrayRef<Collection> lists, Builder& builder) {
  const mlir::Value has_trips =
      builder.Build("Greater", {counting.limit, builder.IntScalar(0)}, {}, DType::kBool);
  mlir::Operation* map = BuildMap(loop, counting, lists, builder);
  mlir::Operation* guard =
      builder.Create("IfRegion", has_trips, map->getResultTypes(), {}, /*num_regions=*/2);
  mlir::Operation* after_map = builder.OpenRegion(guard->getRegion(0));
  map->moveBefore(after_map);
  after_map->setOperands(map->getResults());
  mlir::Operation* after_empties = builder.OpenRegion(guard->getRegion(1));
  builder.InsertBefore(after_empties);
  llvm::SmallVector<mlir::Value> empties;
  for (const Collection& list : lists) {
    const mlir::Value empty = builder.clone(*list.reserve)->getResult(0);
    const mlir::Value shape =
        builder.clone(*list.stack->getOperand(1).getDefiningOp())->getResult(0);
    mlir::Operation* stack = builder.clone(*list.stack);
    stack->setOperands({empty, shape});
    empties.push_back(stack->getResult(0));
  }
  after_empties->setOperands(empties);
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
  Builder builder(loop);
  mlir::Operation* map = counting->trips > 0 ? BuildMap(loop, *counting, lists, builder)
                                             : BuildGuardedMap(loop, *counting, lists, builder);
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
