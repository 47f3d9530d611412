// Arithmetic on sizes that may be unknown (see shape.h), or too large.
#ifndef TENON_OPS_SIZES_H_
#define TENON_OPS_SIZES_H_

#include <cstdint>
#include <limits>

#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

// Stands for an overflow. No shape that has it is valid, so the runtime refuses the result.
inline constexpr int64_t kTooLarge = std::numeric_limits<int64_t>::max();

inline int64_t AddSizes(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return a + b;
  if (!IsKnown(a) || !IsKnown(b)) return kUnknownSize;
  return __builtin_add_overflow(a, b, &a) ? kTooLarge : a;
}

inline int64_t MultiplySizes(int64_t a, int64_t b) {
  if (a == 0 || b == 0 || a == 1 || b == 1) return a * b;
  if (!IsKnown(a) || !IsKnown(b)) return kUnknownSize;
  return __builtin_mul_overflow(a, b, &a) ? kTooLarge : a;
}

inline Shape UnknownSizes(int rank) { return Shape(Ints(rank, kUnknownSize)); }

// `name` is the operand's, for the error.
inline absl::Status CheckRank(const char* name, const Shape& shape, int rank) {
  if (shape.rank() == rank) return absl::OkStatus();
  if (rank == 0) return InvalidArgument(name, " must be a scalar, but has the shape ", shape);
  return InvalidArgument(name, " must have rank ", rank, ", but has the shape ", shape);
}

inline absl::Status CheckHasAxes(const char* name, const Shape& shape) {
  if (shape.rank() > 0) return absl::OkStatus();
  return InvalidArgument(name, " must have an axis, but is a scalar");
}

// For an operand that has one entry for each axis of `indexed`.
inline absl::Status CheckEntryPerAxis(const char* name, const Shape& shape, const Shape& indexed) {
  if (shape.rank() == 1 && MayBeEqual(shape[0], indexed.rank())) return absl::OkStatus();
  return InvalidArgument(name, " must have one entry for each axis of ", indexed,
                         ", but has the shape ", shape);
}

// The axes of `data` that follow `leading`, the shape of the operand `name`.
inline absl::StatusOr<Shape> ShapeBehind(const char* name, const Shape& leading,
                                         const Shape& data) {
  if (leading.rank() <= data.rank() && MayBeEqual(leading, data.Slice(0, leading.rank()))) {
    return data.Slice(leading.rank());
  }
  return InvalidArgument("the shape ", data, " does not start with that of ", name, ", ", leading);
}

}  // namespace tenon

#endif  // TENON_OPS_SIZES_H_
