// What is known of a tf.WhileRegion, and of the lists that it fills.
#ifndef TENON_COMPILER_PASSES_PATTERNS_LOOPS_H_
#define TENON_COMPILER_PASSES_PATTERNS_LOOPS_H_

#include <optional>

#include "compiler/ir/rewriter.h"

namespace tenon::compiler {

inline mlir::Block& BodyOf(mlir::Operation* loop) { return loop->getRegion(1).front(); }

inline bool IsOutside(mlir::Value value, mlir::Operation* loop) {
  return !loop->isAncestor(value.getParentRegion()->getParentOp());
}

inline bool IsList(mlir::Value value) { return DTypeOf(value) == DType::kVariant; }

// The constant that each trip adds to the scalar integer carried at `position`.
std::optional<int64_t> StepOf(mlir::Operation* loop, unsigned position);

// A loop that is `for (int32 i = 0; i < limit; ++i)`.
struct Counting {
  mlir::BlockArgument counter;  // In the body.
  mlir::Value limit;            // From outside the loop.
  std::optional<int64_t> trips;
};
std::optional<Counting> CountingOf(mlir::Operation* loop);

// Whether every value of this shape passes a list op's `element_shape` check.
bool AlwaysFits(const PartialShape& shape, mlir::Value element_shape);

// A list that is reserved before the loop, gets one item on each trip, and is then stacked. Nothing
// else sees it, and no check of its shapes can fail.
struct Collection {
  mlir::Operation* reserve;
  mlir::Operation* set_item;
  mlir::Operation* stack;

  mlir::Value length() const { return reserve->getOperand(1); }
  mlir::Value index() const { return set_item->getOperand(1); }
  mlir::Value item() const { return set_item->getOperand(2); }
  // Whether trip i sets item i, for all of them.
  bool HasOneItemPerTrip(const Counting& counting) const;
};
std::optional<Collection> CollectionOf(mlir::Operation* loop, unsigned position);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PATTERNS_LOOPS_H_
