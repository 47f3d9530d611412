#include "runtime/arena_layout.h"

#include <algorithm>
#include <iterator>

#include "runtime/allocator.h"

namespace tenon {
namespace {

constexpr size_t kMinSlotted = 16 << 10;
constexpr size_t kMaxSlotted = 8 << 20;
// Slots never merge, so this bounds what they can waste.
constexpr size_t kMaxBytesInSlots = 16 << 20;

size_t Half(size_t bytes) { return AlignUp(bytes / 2); }

}  // namespace

size_t ArenaLayout::Place(size_t bytes) {
  bytes = AlignUp(bytes);
  if (bytes == 0) return 0;
  const Slot* slot = TakeSlot(bytes);
  return slot == nullptr ? PlaceInGap(bytes) : slot->center - Half(bytes);
}

// The smallest free slot that is large enough, or a new one, or null.
ArenaLayout::Slot* ArenaLayout::TakeSlot(size_t bytes) {
  if (getenv("NOSLOT")) return nullptr;
  if (bytes < kMinSlotted || bytes > kMaxSlotted) return nullptr;
  Slot* best = nullptr;
  for (Slot& slot : slots_) {
    if (slot.is_free && slot.bytes >= bytes && (best == nullptr || slot.bytes < best->bytes)) {
      best = &slot;
    }
  }
  if (best == nullptr) {
    if (slot_bytes_ + bytes > kMaxBytesInSlots) return nullptr;
    slot_bytes_ += bytes;
    best = &slots_.emplace_back(Slot{PlaceInGap(bytes) + Half(bytes), bytes});
  }
  best->is_free = false;
  return best;
}

size_t ArenaLayout::PlaceInGap(size_t bytes) {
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
  if (const auto slot = std::ranges::find(slots_, offset + Half(bytes), &Slot::center);
      slot != slots_.end()) {
    slot->is_free = true;
    return;
  }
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
