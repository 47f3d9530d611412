// The broadcast engine: it cuts an elementwise op into blocks, whatever the element types. Ops
// normally use it through elementwise.h.
#ifndef TENON_OPS_ENGINES_BROADCAST_H_
#define TENON_OPS_ENGINES_BROADCAST_H_

#include <optional>
#include <span>

#include "ops/engines/element_loop.h"
#include "tenon/op_context.h"

namespace tenon {

// NumPy's rule, allowing for unknown sizes. Nothing if the shapes do not broadcast.
std::optional<Shape> BroadcastShapes(const Shape& a, const Shape& b);

// Makes `shape` what it and `other` broadcast to.
absl::Status BroadcastInto(Shape& shape, const Shape& other);

// The shape rule of an op whose operands all broadcast to its one result.
absl::Status InferBroadcast(PrepareContext& c);

// A walk over some axes of a result, with the place of each step in several operands. Neighbouring
// axes are merged when every operand allows it, and axes of size 1 are dropped.
class BroadcastWalk {
 public:
  BroadcastWalk() = default;
  // Each of `operands` broadcasts to `result`.
  BroadcastWalk(const Shape& result, std::span<const Shape* const> operands);

  // Axes count from the innermost. Those past rank() have the size 1.
  int rank() const { return rank_; }
  int64_t size(int axis) const { return axis < rank_ ? table_.data()[axis * width_] : 1; }
  int64_t stride(int axis, int operand) const {
    return axis < rank_ ? table_.data()[axis * width_ + 1 + operand] : 0;
  }

  // The operand's offset at the `index`th place among the axes from `first_axis` outwards.
  int64_t Offset(int operand, int first_axis, int64_t index) const {
    int64_t offset = 0;
    int axis = first_axis;
    for (; axis + 1 < rank_; ++axis) {
      offset += index % size(axis) * stride(axis, operand);
      index /= size(axis);
    }
    return offset + index * stride(axis, operand);
  }

 private:
  int rank_ = 0;
  int width_ = 1;
  absl::InlinedVector<int64_t, 20> table_;  // For each axis its size, then the operands' strides.
};

// Hands over the kernel of an op whose result's shape is set. `shapes` stands in for the operands'
// own shapes, unless it is empty.
absl::Status RunBroadcast(PrepareContext& c, const ElementKernel& kernel,
                          std::span<const Shape* const> shapes = {});

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BROADCAST_H_
