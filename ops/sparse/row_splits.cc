#include "ops/sparse/row_splits.h"

#include <algorithm>
#include <numeric>

#include "ops/operands.h"
#include "ops/sizes.h"

namespace tenon {

absl::StatusOr<RowSplits> RowSplits::Of(const ComputeContext& c, int operand) {
  TENON_RETURN_IF_ERROR(CheckRank("row splits", c.input(operand).shape(), 1));
  TENON_ASSIGN_OR_RETURN(Tensor tensor, Int64Operand(c, operand));
  const std::span<const int64_t> splits = tensor.values<int64_t>();
  if (splits.empty() || splits[0] != 0) {
    return InvalidArgument("the row splits in operand ", operand, " must start with 0");
  }
  if (const auto fall = std::ranges::is_sorted_until(splits); fall != splits.end()) {
    return InvalidArgument("the row splits in operand ", operand, " fall from ", fall[-1], " to ",
                           *fall);
  }
  return RowSplits(std::move(tensor));
}

absl::StatusOr<RowSplits> RowSplits::Of(const ComputeContext& c, int operand, int64_t values) {
  TENON_ASSIGN_OR_RETURN(RowSplits splits, Of(c, operand));
  if (splits.total() == values) return splits;
  return InvalidArgument("the row splits in operand ", operand, " end at ", splits.total(),
                         ", but there are ", values, " values");
}

absl::StatusOr<RowSplits> RowSplits::OfRowIds(const ComputeContext& c, int operand, int64_t rows) {
  TENON_ASSIGN_OR_RETURN(const Tensor ids, Int64Operand(c, operand));
  TENON_ASSIGN_OR_RETURN(RowSplits result, Uniform(rows, 0, c.allocator()));
  const std::span<int64_t> splits = result.splits_.mutable_values<int64_t>();
  const int64_t count = ids.num_elements();
  const int64_t stride = ids.rank() == 2 ? ids.shape()[1] : 1;
  for (int64_t at = 0, seen = 0, last = 0; at < count; at += stride) {
    const int64_t row = ids.data<int64_t>()[at];
    if (row < last || row >= rows) {
      return InvalidArgument("entry ", seen, " of operand ", operand, " is in row ", row,
                             ", which is out of order or outside [0, ", rows, ")");
    }
    last = row;
    splits[row + 1] = ++seen;
  }
  std::partial_sum(splits.begin(), splits.end(), splits.begin(), std::ranges::max);
  return result;
}

absl::StatusOr<RowSplits> RowSplits::Uniform(int64_t rows, int64_t length, Allocator* allocator) {
  if (rows < 0) return InvalidArgument("there cannot be ", rows, " rows");
  TENON_ASSIGN_OR_RETURN(Tensor splits,
                         Tensor::Allocate(DType::kInt64, {AddSizes(rows, 1)}, allocator));
  for (int64_t row = 0; row <= rows; ++row) splits.mutable_data<int64_t>()[row] = row * length;
  return RowSplits(std::move(splits));
}

int64_t RowSplits::Longest() const {
  int64_t longest = 0;
  for (int64_t row = 0; row < count(); ++row) longest = std::max(longest, length(row));
  return longest;
}

}  // namespace tenon
