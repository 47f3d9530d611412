// Joining tensors along their first axis, and cutting them there.
#ifndef TENON_BATCHING_ROWS_H_
#define TENON_BATCHING_ROWS_H_

#include <span>

#include "tenon/tensor.h"

namespace tenon::batching {

struct RowRange {
  const Tensor* tensor;
  int64_t first;
  int64_t count;
};

// Whether two tensors, each with a first axis, differ in nothing but its size.
bool HaveSameRows(const Tensor& a, const Tensor& b);

// Copies the ranges, whose tensors HaveSameRows, into a new tensor of `rows` rows. What they leave
// is filled with the first range's first row. The result borrows nothing.
absl::StatusOr<Tensor> JoinRows(std::span<const RowRange> ranges, int64_t rows,
                                Allocator* allocator);

// The same value, bit for bit, or the same object behind a handle.
bool AreIdentical(const Tensor& a, const Tensor& b);

}  // namespace tenon::batching

#endif  // TENON_BATCHING_ROWS_H_
