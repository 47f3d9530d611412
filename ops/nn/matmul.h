// The shape rule of a batched matrix product, for ops with kernels of their own.
#ifndef TENON_OPS_NN_MATMUL_H_
#define TENON_OPS_NN_MATMUL_H_

#include "absl/functional/function_ref.h"
#include "ops/engines/batched_gemm.h"
#include "tenon/op_context.h"

namespace tenon {

// Sets the result of BatchMatMulV2 on operands 0 and 1, and calls `choose_kernel` if one is needed.
absl::Status PrepareBatchMatMul(PrepareContext& c, bool transpose_a, bool transpose_b,
                                absl::FunctionRef<absl::Status(ProductLayout)> choose_kernel);

}  // namespace tenon

#endif  // TENON_OPS_NN_MATMUL_H_
