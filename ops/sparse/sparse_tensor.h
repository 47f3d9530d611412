// Sparse tensors as TensorFlow passes them: indices [N, rank], values [N] and a dense shape [rank].
#ifndef TENON_OPS_SPARSE_SPARSE_TENSOR_H_
#define TENON_OPS_SPARSE_SPARSE_TENSOR_H_

#include <cstdint>
#include <span>

#include "tenon/op_context.h"

namespace tenon {

struct SparseTensor {
  // From three operands, `step` apart. It checks their shapes, but not the indices' values.
  static absl::StatusOr<SparseTensor> Of(const ComputeContext& c, int first, int step = 1);

  int rank() const { return shape.rank(); }
  int64_t count() const { return values.shape()[0]; }
  std::span<const int64_t> operator[](int64_t entry) const {
    return {indices.data<int64_t>() + entry * rank(), static_cast<size_t>(rank())};
  }

  // Replaces the entries by room for `entries` new ones.
  absl::Status Allocate(int64_t entries, Allocator* allocator);

  absl::StatusOr<SparseTensor> Pick(const ComputeContext& c,
                                    std::span<const int64_t> entries) const;

  // In row-major order. Entries at one place keep theirs.
  absl::StatusOr<SparseTensor> InOrder(const ComputeContext& c) const;

  Tensor indices;
  Tensor values;
  Shape shape;  // It may have more elements than any dense tensor.
};

// The shape rule of an op whose results are all indices, then all values, then all dense shapes.
absl::Status SparseResultShapes(PrepareContext& c);
// The same for one sparse tensor that is known to have two axes.
void SetSparseMatrixShapes(PrepareContext& c);

// Checks the shapes of indices and of the dense shape that goes with them.
absl::Status CheckSparseIndices(const Shape& indices, const Shape& dense_shape);

// Checks that the three parts fit together, and gives the size of the first dense axis.
absl::StatusOr<int64_t> CountSparseRows(const Tensor& indices, const Tensor& values,
                                        const Tensor& dense_shape);

// Sets `sizes`, which has a place for each row, to the number of entries there.
absl::Status CountEntriesByRow(const Tensor& indices, std::span<int64_t> sizes);

}  // namespace tenon

#endif  // TENON_OPS_SPARSE_SPARSE_TENSOR_H_
