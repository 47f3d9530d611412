#include "tests/heap/rigged_heap.h"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {

namespace heap = tenon::heap;

void* TryAllocate(size_t size, std::align_val_t alignment = std::align_val_t{16}) {
  const int64_t left = heap::successes_left--;
  void* block = nullptr;
  if (left == 0 || (left < 0 && heap::keeps_failing) ||
      posix_memalign(&block, std::max(sizeof(void*), static_cast<size_t>(alignment)), size) != 0) {
    return nullptr;
  }
  ++heap::live_blocks;
  return block;
}

void* OrThrow(void* block) { return block != nullptr ? block : throw std::bad_alloc(); }

void Free(void* block) {
  if (block != nullptr) --heap::live_blocks;
  std::free(block);
}

}  // namespace

// The forms for arrays either call these or, under a sanitizer, are all its own.
void* operator new(size_t size) { return OrThrow(TryAllocate(size)); }
void* operator new(size_t size, const std::nothrow_t&) noexcept { return TryAllocate(size); }
void* operator new(size_t size, std::align_val_t to) { return OrThrow(TryAllocate(size, to)); }
void* operator new(size_t size, std::align_val_t to, const std::nothrow_t&) noexcept {
  return TryAllocate(size, to);
}
void operator delete(void* block) noexcept { Free(block); }
void operator delete(void* block, size_t) noexcept { Free(block); }
void operator delete(void* block, std::align_val_t) noexcept { Free(block); }
void operator delete(void* block, size_t, std::align_val_t) noexcept { Free(block); }
