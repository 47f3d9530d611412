// Sparse tensors as TensorFlow passes them: indices [N, rank], values [N] and a dense shape [rank].
#ifndef TENON_OPS_FEATURES_SPARSE_H_
#define TENON_OPS_FEATURES_SPARSE_H_

#include <cstdint>
#include <span>

#include "tenon/tensor.h"

namespace tenon {

// Checks that the three fit together, and gives the size of the first dense axis.
absl::StatusOr<int64_t> CountSparseRows(const Tensor& indices, const Tensor& values,
                                        const Tensor& dense_shape);

// Sets `sizes`, which has a place for each row, to the number of entries there.
absl::Status CountEntriesByRow(const Tensor& indices, std::span<int64_t> sizes);

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_SPARSE_H_
