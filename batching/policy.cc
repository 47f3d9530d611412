#include "batching/policy.h"

#include <algorithm>
#include <functional>

#include "tenon/attribute.h"
#include "tenon/status.h"

namespace tenon::batching {
namespace {

// So that neither a product of two counts nor a time can overflow.
constexpr int64_t kMaxCount = INT32_MAX;
constexpr int64_t kMaxMicros = int64_t{1} << 50;

absl::Status CheckRange(const char* name, int64_t value, int64_t least, int64_t most = kMaxCount) {
  if (value >= least && value <= most) return absl::OkStatus();
  return InvalidArgument(name, " must be from ", least, " to ", most, ", but is ", value);
}

absl::Status CheckSizes(const char* name, const std::vector<int64_t>& sizes) {
  for (int64_t size : sizes) TENON_RETURN_IF_ERROR(CheckRange(name, size, 1));
  if (std::ranges::adjacent_find(sizes, std::greater_equal()) == sizes.end())
    return absl::OkStatus();
  return InvalidArgument(name, " must increase, but is ", ToString(sizes));
}

}  // namespace

absl::Status Policy::Validate() const {
  for (const absl::Status& status : {
           CheckRange("max_batch_size", max_batch_size, 1),
           CheckRange("batch_timeout_micros", batch_timeout_micros, 0, kMaxMicros),
           CheckRange("max_enqueued_batches", max_enqueued_batches, splits() ? 1 : 0),
           CheckSizes("allowed_batch_sizes", allowed_batch_sizes),
           CheckRange("low_priority_max_batch_size", low_priority_max_batch_size, 0),
           CheckRange("low_priority_batch_timeout_micros", low_priority_batch_timeout_micros, 0,
                      kMaxMicros),
           CheckRange("low_priority_max_enqueued_batches", low_priority_max_enqueued_batches, 0),
           CheckSizes("low_priority_allowed_batch_sizes", low_priority_allowed_batch_sizes),
       }) {
    TENON_RETURN_IF_ERROR(status);
  }
  const int64_t last = allowed_batch_sizes.empty() ? max_batch_size : allowed_batch_sizes.back();
  if (last == max_batch_size || (last < max_batch_size && enable_large_batch_splitting)) {
    return absl::OkStatus();
  }
  return InvalidArgument("the last of allowed_batch_sizes is ", last, ", but must ",
                         enable_large_batch_splitting ? "not exceed" : "equal",
                         " max_batch_size, which is ", max_batch_size);
}

int64_t RoundUpTo(const std::vector<int64_t>& allowed, int64_t rows) {
  const auto size = std::ranges::lower_bound(allowed, rows);
  return size == allowed.end() ? rows : *size;
}

}  // namespace tenon::batching
