// Waking many sleeping callers with a few system calls.
#ifndef TENON_RUNTIME_THREADS_DOORBELL_H_
#define TENON_RUNTIME_THREADS_DOORBELL_H_

#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/system/clock.h"

namespace tenon {

// For one sleep of one thread. Sleepers get consecutive bits of shared futex words, so the callers
// of a batch, who fell asleep one after the other, can be woken 32 at a time. Waking them one by
// one costs about 4 µs more for each, since every one may take the core from the waker.
class Doorbell {
 public:
  // A ring from now on ends the next Wait.
  static Doorbell Take();

  // It may also return early for no reason.
  void Wait(Instant until) const;
  void Ring() const;

 private:
  uint32_t word_ = 0;
  uint32_t bit_ = 0;
  uint32_t rings_before_ = 0;
};

// Holds back this thread's rings until it is destroyed.
class RingTogether {
 public:
  RingTogether();
  RingTogether(const RingTogether&) = delete;
  RingTogether& operator=(const RingTogether&) = delete;
  ~RingTogether() { End(); }

  // Rings now, and holds back no more. Call it before anything that may take long.
  static void End();

 private:
  friend class Doorbell;

  absl::InlinedVector<std::pair<uint32_t, uint32_t>, 8> words_and_bits_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_THREADS_DOORBELL_H_
