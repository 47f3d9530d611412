#include "batching/rows.h"

#include <algorithm>

namespace tenon::batching {

bool HaveSameRows(const Tensor& a, const Tensor& b) {
  return a.dtype() == b.dtype() &&
         std::equal(a.shape().begin() + 1, a.shape().end(), b.shape().begin() + 1, b.shape().end());
}

absl::StatusOr<Tensor> JoinRows(std::span<const RowRange> ranges, int64_t rows,
                                Allocator* allocator) {
  const Tensor& first = *ranges[0].tensor;
  Shape shape = first.shape();
  shape[0] = rows;
  const size_t row_bytes = shape.Product(1, shape.rank()) * SizeOf(first.dtype());
  TENON_ASSIGN_OR_RETURN(Tensor joined,
                         Tensor::Allocate(first.dtype(), std::move(shape), allocator));
  std::byte* next = joined.mutable_data();
  for (const RowRange& range : ranges) {
    next =
        std::copy_n(range.tensor->data() + range.first * row_bytes, range.count * row_bytes, next);
  }
  for (const std::byte* end = joined.data() + joined.num_bytes(); next < end;) {
    next = std::copy_n(joined.data(), row_bytes, next);
  }
  if (joined.dtype() == DType::kString) return joined.Clone(allocator);  // For its own text.
  return joined;
}

bool AreIdentical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (kHandleTypes.contains(a.dtype())) return a.object<Object>() == b.object<Object>();
  if (a.data() == b.data()) return true;
  if (a.dtype() == DType::kString) {
    return std::ranges::equal(a.values<std::string_view>(), b.values<std::string_view>());
  }
  return a.num_bytes() == 0 || std::memcmp(a.data(), b.data(), a.num_bytes()) == 0;
}

}  // namespace tenon::batching
