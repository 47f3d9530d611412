#include "ops/engines/gather.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "absl/strings/str_join.h"
#include "ops/engines/block_copy.h"

namespace tenon {
namespace {

constexpr int64_t kCachedTableBytes = 256 << 10;  // Rows of larger tables are worth prefetching.
constexpr int64_t kPrefetchDistance = 16;

void PickRows(const std::byte* table, std::span<const int64_t> rows, int64_t row_bytes,
              bool prefetch, std::byte* to) {
  WithCopier(row_bytes, [&](auto copy) {
    const int64_t count = std::ssize(rows);
    const int64_t prefetched = prefetch ? count - kPrefetchDistance : 0;
    for (int64_t i = 0; i < count; ++i, to += copy.bytes) {
      if (i < prefetched) {
        PrefetchRow(table + std::max<int64_t>(rows[i + kPrefetchDistance], 0) * copy.bytes,
                    copy.bytes);
      }
      if (rows[i] == kNoRow) [[unlikely]] {
        std::memset(to, 0, row_bytes);
      } else {
        copy(table + rows[i] * copy.bytes, to);
      }
    }
  });
}

}  // namespace

absl::Status IndexOutOfRange(int64_t position, int64_t index, int64_t limit) {
  return InvalidArgument("indices[", position, "] = ", index, " is not in [0, ", limit, ")");
}

template <typename Index>
absl::StatusOr<std::span<const int64_t>> RowFinder::FindAs(const Index* indices,
                                                           int64_t* scratch) const {
  const int depth = limits_.rank();
  if (depth == 1 && policy_ == BadIndices::kIgnoreNegative) {
    const int64_t limit = limits_[0];
    for (int64_t i = 0; i < count_; ++i) {
      if (indices[i] >= limit) return IndexOutOfRange(i, indices[i], limit);
      scratch[i] = std::max<int64_t>(indices[i], kNoRow);
    }
    return std::span<const int64_t>(scratch, count_);
  }
  if (depth == 1 && policy_ == BadIndices::kRefuse) {
    const int64_t limit = limits_[0];
    for (int64_t i = 0; i < count_; ++i) {
      if (!IsBelow(indices[i], limit)) return IndexOutOfRange(i, indices[i], limit);
    }
    if constexpr (std::is_same_v<Index, int64_t>) return std::span(indices, count_);
    return std::span<const int64_t>(scratch, std::copy_n(indices, count_, scratch));
  }
  for (int64_t i = 0; i < count_; ++i, indices += depth) {
    int64_t row = 0;
    for (int axis = 0; axis < depth && row != kNoRow; ++axis) {
      row = IsBelow(indices[axis], limits_[axis]) ? row * limits_[axis] + indices[axis] : kNoRow;
    }
    if (row == kNoRow && policy_ == BadIndices::kRefuse) {
      return InvalidArgument("indices[", i, "] = [", absl::StrJoin(indices, indices + depth, ","),
                             "] is outside the shape ", limits_);
    }
    scratch[i] = row;
  }
  return std::span<const int64_t>(scratch, count_);
}

absl::StatusOr<std::span<const int64_t>> RowFinder::Find(const std::byte* indices,
                                                         int64_t* scratch) const {
  if (dtype_ == DType::kInt64) return FindAs(reinterpret_cast<const int64_t*>(indices), scratch);
  if (dtype_ == DType::kInt32) return FindAs(reinterpret_cast<const int32_t*>(indices), scratch);
  return FindAs(reinterpret_cast<const int16_t*>(indices), scratch);
}

void Gather::Run(const Parallelism& threads, const std::byte* from, std::span<const int64_t> rows,
                 std::byte* to) const {
  const int64_t table_bytes = table_rows * row_bytes;
  const bool prefetch = table_bytes > kCachedTableBytes;
  const int64_t count = tables * std::ssize(rows);
  if (count == 0) return;
  threads.ParallelFor(count, 2 * CopyNanos(1, row_bytes), [&](int64_t begin, int64_t end, int) {
    if (batches * tables == 1) {
      return PickRows(from, rows.subspan(begin, end - begin), row_bytes, prefetch,
                      to + begin * row_bytes);
    }
    const int64_t picks = std::ssize(rows) / batches;
    int64_t table = begin / picks;
    for (int64_t first = begin % picks; begin < end; first = 0, ++table) {
      const int64_t length = std::min(picks - first, end - begin);
      const int64_t batch = batches == 1 ? 0 : table / tables;
      PickRows(from + table * table_bytes, rows.subspan(batch * picks + first, length), row_bytes,
               prefetch, to + begin * row_bytes);
      begin += length;
    }
  });
}

}  // namespace tenon
