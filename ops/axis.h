// Axes as TensorFlow's ops take them.
#ifndef TENON_OPS_AXIS_H_
#define TENON_OPS_AXIS_H_

#include <cstdint>

#include "tenon/status.h"

namespace tenon {

// Counts a negative axis from the end.
inline absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis ", axis, " is outside [", -rank, ", ", rank, ")");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

}  // namespace tenon

#endif  // TENON_OPS_AXIS_H_
