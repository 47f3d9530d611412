// Sums, for the ops that take one as a step.
#ifndef TENON_OPS_MATH_REDUCTIONS_H_
#define TENON_OPS_MATH_REDUCTIONS_H_

#include "ops/engines/reduce.h"

namespace tenon {

// `dtype` is one of kNumberTypes.
ReduceLoop SumLoop(DType dtype);

}  // namespace tenon

#endif  // TENON_OPS_MATH_REDUCTIONS_H_
