#ifndef TENON_RUNTIME_PREFETCH_H_
#define TENON_RUNTIME_PREFETCH_H_

namespace tenon {

// Starts to fetch a cache line that this thread is about to write, from whichever core has it.
inline void PrefetchToWrite(const void* address) {
#if defined(__x86_64__)
  asm volatile("prefetchw (%0)" : : "r"(address));  // The builtin needs a flag to give this.
#else
  __builtin_prefetch(address, 1);
#endif
}

}  // namespace tenon

#endif  // TENON_RUNTIME_PREFETCH_H_
