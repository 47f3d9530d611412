#include "runtime/plans/arena_layout.h"

#include <algorithm>
#include <iterator>

#include "runtime/allocator.h"

namespace tenon {

size_t ArenaLayout::Place(size_t bytes) {
  bytes = AlignUp(bytes);
  if (bytes == 0) return 0;
  auto best = gaps_.end();
  for (auto gap = gaps_.begin(); gap != gaps_.end(); ++gap) {
    if (gap->second >= bytes && (best == gaps_.end() || gap->second < best->second)) best = gap;
    if (gap->second == bytes) break;
  }
  if (best == gaps_.end() && !gaps_.empty()) {
    const auto last = std::prev(gaps_.end());
    if (last->first + last->second == size_) best = last;  // It can grow.
  }
  size_t offset = size_;
  if (best != gaps_.end()) {
    offset = best->first;
    if (best->second > bytes) gaps_.emplace(offset + bytes, best->second - bytes);
    gaps_.erase(best);
  }
  size_ = std::max(size_, offset + bytes);
  return offset;
}

void ArenaLayout::Free(size_t offset, size_t bytes) {
  bytes = AlignUp(bytes);
  if (bytes == 0) return;
  if (const auto after = gaps_.find(offset + bytes); after != gaps_.end()) {
    bytes += after->second;
    gaps_.erase(after);
  }
  const auto gap = gaps_.emplace(offset, bytes).first;
  if (gap == gaps_.begin()) return;
  if (const auto before = std::prev(gap); before->first + before->second == offset) {
    before->second += bytes;
    gaps_.erase(gap);
  }
}

}  // namespace tenon
