// The rules of a batch queue: the attributes of tf.BatchFunction, with TensorFlow's names.
#ifndef TENON_BATCHING_POLICY_H_
#define TENON_BATCHING_POLICY_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"

namespace tenon::batching {

enum class PaddingPolicy : uint8_t {
  kPadUp,
  kBatchDown,
  kMinimizeTpuCost,  // Without a TPU's cost table, this pads up.
};

// What a batch of normal requests takes from the low-priority lane.
enum class MixedPriority : uint8_t { kFillToMax, kFillToNextAllowed, kIsolate, kMerge };

struct Policy {
  // The error names the attribute.
  absl::Status Validate() const;

  // The eager policy starts a batch whenever a core is free, and knows no priorities.
  bool is_eager() const { return num_batch_threads <= 0; }
  bool splits() const { return enable_large_batch_splitting || is_eager(); }
  bool has_low_lane() const { return low_priority_max_batch_size > 0 && !is_eager(); }

  // The most rows that run at once.
  int64_t largest_batch() const {
    return splits() && !allowed_batch_sizes.empty() ? allowed_batch_sizes.back() : max_batch_size;
  }
  int64_t largest_low_batch() const {
    return low_priority_allowed_batch_sizes.empty() ? low_priority_max_batch_size
                                                    : low_priority_allowed_batch_sizes.back();
  }

  int64_t num_batch_threads = 0;
  int64_t max_batch_size = 0;
  int64_t batch_timeout_micros = 0;
  int64_t max_enqueued_batches = 10;
  std::vector<int64_t> allowed_batch_sizes;
  bool enable_large_batch_splitting = false;
  PaddingPolicy batch_padding_policy = PaddingPolicy::kPadUp;
  bool disable_padding = false;
  int64_t low_priority_max_batch_size = 0;
  int64_t low_priority_batch_timeout_micros = 0;
  int64_t low_priority_max_enqueued_batches = 0;
  std::vector<int64_t> low_priority_allowed_batch_sizes;
  MixedPriority mixed_priority_policy = MixedPriority::kFillToMax;
};

// The smallest of the `allowed` sizes that holds `rows`, or `rows` if none does.
int64_t RoundUpTo(const std::vector<int64_t>& allowed, int64_t rows);

}  // namespace tenon::batching

#endif  // TENON_BATCHING_POLICY_H_
