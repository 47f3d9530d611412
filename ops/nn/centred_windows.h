// A difference between TensorFlow's 3-D window ops and its 2-D ones.
#ifndef TENON_OPS_NN_CENTRED_WINDOWS_H_
#define TENON_OPS_NN_CENTRED_WINDOWS_H_

#include "ops/engines/window.h"

namespace tenon {

// With SAME padding and long strides, the windows may cover less than the input. In three
// dimensions they then lie in its middle, as if the padding were negative. Sizes must be known.
inline void CentreWindows(const WindowAttributes& attributes, Window& window) {
  if (attributes.spatial_rank != 3 || attributes.padding != Padding::kSame) return;
  for (WindowAxis* axis : {&window.depth, &window.height, &window.width}) {
    axis->pad_before = ((axis->output - 1) * axis->stride + axis->Extent() - axis->input) / 2;
  }
}

}  // namespace tenon

#endif  // TENON_OPS_NN_CENTRED_WINDOWS_H_
