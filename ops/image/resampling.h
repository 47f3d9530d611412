// What the ops that resample images share.
#ifndef TENON_OPS_IMAGE_RESAMPLING_H_
#define TENON_OPS_IMAGE_RESAMPLING_H_

#include <cstdint>

#include "ops/sizes.h"
#include "tenon/op_context.h"

namespace tenon {

// The shape of the images in operand 0, once they have the height and width in `size_operand`.
inline absl::StatusOr<Shape> ResampledShape(PrepareContext& c, int size_operand) {
  Shape shape = c.shape(0);
  TENON_RETURN_IF_ERROR(CheckRank("images", shape, 4));
  if (shape[1] == 0 || shape[2] == 0) return InvalidArgument("images ", shape, " have no pixels");
  if (!MayBeEqual(c.shape(size_operand), {2})) {
    return InvalidArgument("the size must be a height and a width, but has the shape ",
                           c.shape(size_operand));
  }
  shape[1] = shape[2] = kUnknownSize;
  if (!c.CanRead(size_operand)) return shape;
  TENON_ASSIGN_OR_RETURN(const Ints size, c.ReadInts(size_operand));
  if (size[0] <= 0 || size[1] <= 0) {
    return InvalidArgument("the size ", size[0], "x", size[1], " must be positive");
  }
  shape[1] = size[0];
  shape[2] = size[1];
  return shape;
}

// Exact where `from` equals `to`, unlike a weighted sum.
inline float Lerp(float from, float to, float fraction) { return from + (to - from) * fraction; }

}  // namespace tenon

#endif  // TENON_OPS_IMAGE_RESAMPLING_H_
