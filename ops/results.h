// Common shape rules, and common ways to make results.
#ifndef TENON_OPS_RESULTS_H_
#define TENON_OPS_RESULTS_H_

#include <cstdint>
#include <span>

#include "ops/engines/strided_copy.h"
#include "tenon/op_context.h"

namespace tenon {

// Shape rules for dynamic ops. A handle is a scalar.
absl::Status ResultsAreScalars(PrepareContext& c);
absl::Status ResultsAreVectors(PrepareContext& c);
absl::Status ResultsLikeFirstOperand(PrepareContext& c);

// Sets an int32 or int64 result to `values`, as a vector unless it `is_scalar`. It refuses a value
// that the type cannot hold.
absl::Status SetIndexOutput(ComputeContext& c, int output, std::span<const int64_t> values,
                            bool is_scalar = false);

// These end a Prepare whose results' shapes are set. The results, end to end, are `values`,
absl::Status WriteIntegers(PrepareContext& c, Ints values);
// or the result is `element` throughout, which must outlive the kernel,
absl::Status FillWith(PrepareContext& c, const std::byte* element);
// or it starts as the first operand, and `kernel` changes it.
template <typename Kernel>
absl::Status UpdateOperand(PrepareContext& c, Kernel kernel) {
  c.MayOverwrite(0, 0);
  const int64_t bytes = c.shape(0).num_elements() * SizeOf(c.input_type(0));
  return c.Run([bytes, kernel = std::move(kernel)](const RunContext& io) {
    if (io.in(0) != io.out(0)) CopyInParallel(io, io.in(0), io.out(0), bytes);
    return kernel(io);
  });
}

}  // namespace tenon

#endif  // TENON_OPS_RESULTS_H_
