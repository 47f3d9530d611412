// Placing short-lived buffers in one block.
#ifndef TENON_RUNTIME_ARENA_LAYOUT_H_
#define TENON_RUNTIME_ARENA_LAYOUT_H_

#include <cstddef>
#include <map>
#include <vector>

namespace tenon {

// Hands out aligned offsets, in the order in which the buffers come and go.
//
// Two threads tend to take half of a buffer each, and a line that passes from one core to another
// is slow to write. So buffers of about the size of a cache take turns in a few slots, each
// centered in its slot, and either side of a slot stays with one core.
class ArenaLayout {
 public:
  size_t Place(size_t bytes);
  void Free(size_t offset, size_t bytes);

  // What the arena needs to hold everything placed so far.
  size_t size() const { return size_; }

 private:
  struct Slot {
    size_t center;
    size_t bytes;
    bool is_free;
  };

  size_t PlaceInGap(size_t bytes);
  Slot* TakeSlot(size_t bytes);

  std::vector<Slot> slots_;
  size_t slot_bytes_ = 0;
  std::map<size_t, size_t> gaps_;  // From offset to size. No two touch.
  size_t size_ = 0;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_ARENA_LAYOUT_H_
