// The hash that assigns strings to buckets. Trained weights depend on its every bit.
#ifndef TENON_OPS_FEATURES_FINGERPRINT_H_
#define TENON_OPS_FEATURES_FINGERPRINT_H_

#include <farmhash.h>

#include <cstdint>
#include <string_view>

#include "tenon/status.h"

namespace tenon {

inline absl::Status CheckBuckets(int64_t num_buckets) {
  if (num_buckets > 0) return absl::OkStatus();
  return InvalidArgument("num_buckets must be positive, not ", num_buckets);
}

inline int64_t BucketOf(std::string_view text, int64_t num_buckets) {
  return static_cast<int64_t>(util::Fingerprint64(text.data(), text.size()) %
                              static_cast<uint64_t>(num_buckets));
}

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_FINGERPRINT_H_
