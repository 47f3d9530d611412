#include "tools/tenon/bench/tuning.h"

#include <algorithm>

namespace tenon {

std::vector<BatchingFlags> BatchingCandidates(const BatchingFlags& given, bool is_batched,
                                              Microseconds target, int cores) {
  std::vector<BatchingFlags> candidates = {given};
  if (is_batched) candidates.push_back({.off = true});

  const Attributes pinned = given.ToOptions("").value_or(BatchingOptions{}).overrides;
  const auto add = [&](int64_t threads, int64_t size, Microseconds timeout) {
    constexpr int64_t kQueuedRows = 4096;
    constexpr Microseconds kLongestTimeout = std::chrono::milliseconds(100);
    BatchingFlags flags = given;
    flags.whole = given.whole || !is_batched;
    const auto set = [&](const char* name, int64_t value) {
      if (FindAttribute(pinned, name) == nullptr) flags.settings.push_back(Cat(name, '=', value));
    };
    set("num_batch_threads", threads);
    if (FindAttribute(pinned, "allowed_batch_sizes") == nullptr) {
      set("max_batch_size", size);
      if (FindAttribute(pinned, "max_batch_size") == nullptr) {
        set("max_enqueued_batches", kQueuedRows / size);
      }
    }
    if (threads > 0) {
      set("batch_timeout_micros", static_cast<int64_t>(std::min(timeout, kLongestTimeout).count()));
    }
    if (std::ranges::find(candidates, flags) == candidates.end()) candidates.push_back(flags);
  };
  for (int64_t size : {8, 32, 128}) {
    add(/*threads=*/0, size, {});  // The eager policy.
    for (Microseconds timeout : {target / 20, target / 4}) add(cores, size, timeout);
  }
  return candidates;
}

}  // namespace tenon
