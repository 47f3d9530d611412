// Placing short-lived buffers in one block.
#ifndef TENON_RUNTIME_PLANS_ARENA_LAYOUT_H_
#define TENON_RUNTIME_PLANS_ARENA_LAYOUT_H_

#include <cstddef>
#include <map>

namespace tenon {

// Hands out aligned offsets, in the order in which the buffers come and go.
class ArenaLayout {
 public:
  size_t Place(size_t bytes);
  void Free(size_t offset, size_t bytes);

  // What the arena needs to hold everything placed so far.
  size_t size() const { return size_; }

 private:
  std::map<size_t, size_t> gaps_;  // From offset to size. No two touch.
  size_t size_ = 0;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_ARENA_LAYOUT_H_
