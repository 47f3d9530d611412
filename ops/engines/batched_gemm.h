// Many float32 products of matrices that are not packed, and may lie any way round.
#ifndef TENON_OPS_ENGINES_BATCHED_GEMM_H_
#define TENON_OPS_ENGINES_BATCHED_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "ops/engines/gemm.h"
#include "tenon/op_context.h"

namespace tenon {

// Where the elements of A [m, k], B [k, n] and C [m, n] lie. Strides count elements.
struct ProductLayout {
  struct Offsets {
    int64_t a = 0;
    int64_t b = 0;
    int64_t c = 0;
  };
  struct BatchAxis {
    int64_t size;
    Offsets stride;  // Zero for an operand that is broadcast.
  };

  int64_t count() const;
  // Of the matrices of one product, which is below count().
  Offsets OffsetsOf(int64_t product) const;

  int64_t m, k, n;
  int64_t a_row, a_column;
  int64_t b_row, b_column;
  int64_t c_row;                            // The columns of C are adjacent.
  absl::InlinedVector<BatchAxis, 3> batch;  // Innermost first.
};

// Makes products with one B, whose rows follow on from each other, one taller product.
ProductLayout JoinRows(ProductLayout layout);

// Make it in Prepare, and copy it into the kernel.
class BatchedGemm {
 public:
  BatchedGemm(ProductLayout layout, int threads);

  size_t scratch_bytes() const { return workers_ * scratch_floats_ * sizeof(float); }

  void Run(const Parallelism& parallelism, const float* a, const float* b, float* c,
           float* scratch) const;

 private:
  GemmSpec Spec() const;
  GemmOperands Arrange(int64_t product, const float* a, const float* b, float* c,
                       float* scratch) const;

  ProductLayout layout_;
  int64_t count_;
  // Threads take whole products if there are enough, and otherwise share each one.
  int workers_;
  bool copies_a_;
  bool packs_b_;
  int64_t b_floats_;  // A worker's scratch holds B, then A.
  int64_t scratch_floats_;
  Gemm gemm_;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BATCHED_GEMM_H_
