// How long a loop has to be to gain from a second thread.
#ifndef TENON_RUNTIME_THREADS_HANDOFF_COST_H_
#define TENON_RUNTIME_THREADS_HANDOFF_COST_H_

#include <algorithm>
#include <atomic>

namespace tenon {

// A spinning helper notices a loop within 100 ns if the two cores share a cache, and takes three
// times as long if they do not. A virtual machine's cores move between the two cases as it runs,
// so the delay is measured. Thread-safe: a lost update does no harm.
class HandoffCost {
 public:
  // Whether to share a loop that takes one thread `nanos`.
  bool IsRepaidBy(double nanos) {
    const float delay = delay_nanos_.load(std::memory_order_relaxed);
    const bool is_long = nanos >= kDelaysToRepay * delay;
    // A shared loop leaves its results in several caches. The short loops after it are shared too,
    // up to as much work again, rather than fetch those results into one.
    const double credit = is_long ? nanos : credit_nanos_.load(std::memory_order_relaxed) - nanos;
    if (credit >= 0) {
      credit_nanos_.store(credit, std::memory_order_relaxed);
      return true;
    }
    Set(delay * kDecay);  // Only shared loops can show that the estimate is too high.
    return false;
  }

  // Steps toward the median, which a helper that was interrupted does not upset.
  void Observe(double delay_nanos) {
    const float delay = delay_nanos_.load(std::memory_order_relaxed);
    Set(delay_nanos > delay ? delay * kStep : delay / kStep);
  }

 private:
  // The way back, the operands and the results all have as far to go.
  static constexpr float kDelaysToRepay = 36;
  static constexpr float kMinNanos = 80;
  static constexpr float kMaxNanos = 250;
  static constexpr float kStep = 1.125;
  static constexpr float kDecay = 1 - 1.0 / 16384;

  void Set(float nanos) {
    delay_nanos_.store(std::clamp(nanos, kMinNanos, kMaxNanos), std::memory_order_relaxed);
  }

  std::atomic<float> delay_nanos_ = kMinNanos;
  std::atomic<double> credit_nanos_ = 0;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_THREADS_HANDOFF_COST_H_
