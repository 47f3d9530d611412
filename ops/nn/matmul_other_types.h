// Matrix products of every element type. Those other than float32 are widened on the way.
#ifndef TENON_OPS_NN_MATMUL_OTHER_TYPES_H_
#define TENON_OPS_NN_MATMUL_OTHER_TYPES_H_

#include <cstddef>
#include <functional>

#include "ops/engines/batched_gemm.h"
#include "tenon/op_context.h"

namespace tenon {

// A tensor that holds an operand of a product, or its result.
struct ProductTensor {
  DType dtype;
  int64_t elements;
  bool conjugate = false;
};

struct ProductKernel {
  size_t scratch_bytes;
  std::function<void(const Parallelism&, const std::byte* a, const std::byte* b, std::byte* c,
                     std::byte* scratch)>
      run;
};

// Float32, and 8-bit operands with an int32 result, have engines of their own. Other operands are
// copied into a wider type of the result's kind, conjugated if asked, and the result is rounded (or
// wraps around) once.
absl::StatusOr<ProductKernel> ChooseProduct(const ProductLayout& layout, ProductTensor a,
                                            ProductTensor b, ProductTensor c, int threads);

// Ends the Prepare of such a product of operands 0 and 1.
absl::Status MultiplyWidened(PrepareContext& c, const ProductLayout& layout, bool conjugate_a,
                             bool conjugate_b);

}  // namespace tenon

#endif  // TENON_OPS_NN_MATMUL_OTHER_TYPES_H_
