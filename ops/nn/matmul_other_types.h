// Matrix products of every element type but float32.
#ifndef TENON_OPS_NN_MATMUL_OTHER_TYPES_H_
#define TENON_OPS_NN_MATMUL_OTHER_TYPES_H_

#include "ops/engines/batched_gemm.h"
#include "tenon/op_context.h"

namespace tenon {

// Ends the Prepare of a product of operands 0 and 1. They are copied into a wider type of the
// result's kind, conjugated if asked, and the result is rounded (or wraps around) once.
absl::Status MultiplyWidened(PrepareContext& c, const ProductLayout& layout, bool conjugate_a,
                             bool conjugate_b);

}  // namespace tenon

#endif  // TENON_OPS_NN_MATMUL_OTHER_TYPES_H_
