// Axes as TensorFlow's ops take them.
#ifndef TENON_OPS_AXIS_H_
#define TENON_OPS_AXIS_H_

#include <cstdint>

#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

// Counts a negative axis from the end.
inline absl::StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    return InvalidArgument("axis ", axis, " is outside [", -rank, ", ", rank, ")");
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

// Normalizes `axes` in place, refuses a repeated one, and gives a bit for each.
inline absl::StatusOr<uint64_t> NormalizeDistinctAxes(Ints& axes, int rank) {
  uint64_t seen = 0;
  for (int64_t& axis : axes) {
    TENON_ASSIGN_OR_RETURN(axis, NormalizeAxis(axis, rank));
    if ((seen >> axis & 1) != 0) return InvalidArgument("axis ", axis, " is listed twice");
    seen |= uint64_t{1} << axis;
  }
  return seen;
}

}  // namespace tenon

#endif  // TENON_OPS_AXIS_H_
