// Huge pages spare the TLB, and spread weights evenly over a core's cache.
#ifndef TENON_RUNTIME_SYSTEM_HUGE_PAGES_H_
#define TENON_RUNTIME_SYSTEM_HUGE_PAGES_H_

#include <sys/mman.h>

#include "runtime/allocator.h"

namespace tenon {

inline constexpr size_t kHugePage = 2 << 20;
inline constexpr size_t kLeastForHugePages = kHugePage / 8;

// For a buffer from Buffer::AllocateLasting. Its contents stay as they are, and may be in use. It
// is only advice, so a refusal means nothing.
inline void UseHugePages(const Buffer& buffer) {
  constexpr int kCollapseNow = 25;  // MADV_COLLAPSE. Before Linux 6.1 a daemon does it, later.
  if (buffer.size() < kLeastForHugePages) return;
  for (int advice : {MADV_HUGEPAGE, kCollapseNow}) {
    madvise(buffer.data(), AlignUp(buffer.size(), kHugePage), advice);
  }
}

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_HUGE_PAGES_H_
