// Ragged tensors as TensorFlow passes them: flat values, and where each row starts among them.
#ifndef TENON_OPS_SPARSE_ROW_SPLITS_H_
#define TENON_OPS_SPARSE_ROW_SPLITS_H_

#include <cstdint>
#include <span>
#include <utility>

#include "tenon/op_context.h"

namespace tenon {

// Row splits that are known to rise from 0.
class RowSplits {
 public:
  // From an int32 or int64 operand.
  static absl::StatusOr<RowSplits> Of(const ComputeContext& c, int operand);
  // The same, for splits that must end at `values`.
  static absl::StatusOr<RowSplits> Of(const ComputeContext& c, int operand, int64_t values);
  // From an operand that gives each value's row in its first column, in order.
  static absl::StatusOr<RowSplits> OfRowIds(const ComputeContext& c, int operand, int64_t rows);
  static absl::StatusOr<RowSplits> Uniform(int64_t rows, int64_t length, Allocator* allocator);

  int64_t count() const { return splits_.shape()[0] - 1; }
  int64_t operator[](int64_t row) const { return splits_.data<int64_t>()[row]; }
  int64_t length(int64_t row) const { return (*this)[row + 1] - (*this)[row]; }
  int64_t total() const { return (*this)[count()]; }
  int64_t Longest() const;

 private:
  explicit RowSplits(Tensor splits) : splits_(std::move(splits)) {}

  Tensor splits_;
};

}  // namespace tenon

#endif  // TENON_OPS_SPARSE_ROW_SPLITS_H_
