#include "compiler/passes/patterns/loops.h"

namespace tenon::compiler {

std::optional<int64_t> StepOf(mlir::Operation* loop, unsigned position) {
  const mlir::Value current = BodyOf(loop).getArgument(position);
  mlir::Operation* sum = BodyOf(loop).back().getOperand(position).getDefiningOp();
  if (!IsAnyOf(sum, {"Add", "AddV2"}) || RankOf(current) != 0) return std::nullopt;
  if (sum->getOperand(0) == current) return ConstantInt(sum->getOperand(1));
  if (sum->getOperand(1) == current) return ConstantInt(sum->getOperand(0));
  return std::nullopt;
}

std::optional<Counting> CountingOf(mlir::Operation* loop) {
  mlir::Region& condition = loop->getRegion(0);
  mlir::Operation* less = Producer(YieldOf(condition)->getOperand(0), "Less");
  if (less == nullptr) return std::nullopt;
  auto counter = llvm::dyn_cast<mlir::BlockArgument>(less->getOperand(0));
  const mlir::Value limit = less->getOperand(1);
  if (!counter || counter.getParentRegion() != &condition || DTypeOf(counter) != DType::kInt32 ||
      ConstantInt(loop->getOperand(counter.getArgNumber())) != 0 ||
      StepOf(loop, counter.getArgNumber()) != 1 || RankOf(limit) != 0 || !IsOutside(limit, loop)) {
    return std::nullopt;
  }
  return Counting{BodyOf(loop).getArgument(counter.getArgNumber()), limit, ConstantInt(limit)};
}

bool AlwaysFits(const PartialShape& shape, mlir::Value element_shape) {
  const std::optional<Ints> sizes = ConstantInts(element_shape);
  if (!sizes) return false;
  if (RankOf(element_shape) == 0) return sizes->front() == kUnknownSize;
  return shape && RankOf(element_shape) == 1 &&
         std::ranges::equal(*sizes, *shape, [](int64_t wanted, int64_t size) {
           return wanted == kUnknownSize || (IsKnown(size) && wanted == size);
         });
}

bool Collection::HasOneItemPerTrip(const Counting& counting) const {
  return index() == counting.counter &&
         (length() == counting.limit ||
          (counting.trips && ConstantInt(length()) == counting.trips));
}

std::optional<Collection> CollectionOf(mlir::Operation* loop, unsigned position) {
  const mlir::Value list = BodyOf(loop).getArgument(position);
  const Collection collection{
      Producer(loop->getOperand(position), "TensorListReserve"),
      FusibleProducer(BodyOf(loop).back().getOperand(position), "TensorListSetItem"),
      SoleUser(loop->getResult(position))};
  if (collection.reserve == nullptr || collection.set_item == nullptr ||
      !Is(collection.stack, "TensorListStack") || !list.hasOneUse() ||
      collection.set_item->getOperand(0) != list ||
      !loop->getRegion(0).getArgument(position).use_empty()) {
    return std::nullopt;
  }
  const PartialShape shape = ShapeOf(collection.item());
  const auto expected = Attr<int64_t>(collection.stack, "num_elements");
  const bool is_safe = AlwaysFits(shape, collection.reserve->getOperand(0)) &&
                       AlwaysFits(shape, collection.stack->getOperand(1)) &&
                       RankOf(collection.length()) == 0 &&
                       DTypeOf(collection.item()) != DType::kVariant &&
                       (expected == -1 || ConstantInt(collection.length()) == expected) &&
                       DTypeOf(collection.item()) == DTypeOf(collection.stack->getResult(0));
  return is_safe ? std::optional(collection) : std::nullopt;
}

}  // namespace tenon::compiler
