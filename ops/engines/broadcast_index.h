// Broadcasting one item at a time, for ops whose items cost far more than finding them.
#ifndef TENON_OPS_ENGINES_BROADCAST_INDEX_H_
#define TENON_OPS_ENGINES_BROADCAST_INDEX_H_

#include <cstdint>

#include "tenon/shape.h"

namespace tenon {

// The element of `operand` that lands on element `index` of `result`.
inline int64_t BroadcastIndex(const Shape& operand, const Shape& result, int64_t index) {
  if (operand == result) return index;
  int64_t source = 0;
  int64_t stride = 1;
  for (int axis = operand.rank() - 1, outer = result.rank() - 1; axis >= 0; --axis, --outer) {
    source += index % operand[axis] * stride;
    stride *= operand[axis];
    index /= result[outer];
  }
  return source;
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BROADCAST_INDEX_H_
