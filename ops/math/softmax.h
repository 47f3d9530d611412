// Softmax, for the ops that build on it.
#ifndef TENON_OPS_MATH_SOFTMAX_H_
#define TENON_OPS_MATH_SOFTMAX_H_

#include "ops/engines/block.h"
#include "tenon/dtype.h"

namespace tenon {

// The loop over rows of at least one element, of one of kFloatTypes.
BlockLoop SoftmaxLoop(DType dtype, bool logarithm);

}  // namespace tenon

#endif  // TENON_OPS_MATH_SOFTMAX_H_
