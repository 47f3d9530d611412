// The hashes that assign strings to buckets. Trained weights depend on their every bit.
#ifndef TENON_OPS_TEXT_FINGERPRINT_H_
#define TENON_OPS_TEXT_FINGERPRINT_H_

#include <farmhash.h>

#include <cstdint>
#include <string_view>

#include "tenon/status.h"

namespace tenon {

inline absl::Status CheckBuckets(int64_t num_buckets) {
  if (num_buckets > 0) return absl::OkStatus();
  return InvalidArgument("num_buckets must be positive, not ", num_buckets);
}

inline uint64_t Fingerprint(std::string_view text) {
  return util::Fingerprint64(text.data(), text.size());
}

inline int64_t BucketOf(std::string_view text, int64_t num_buckets) {
  return static_cast<int64_t>(Fingerprint(text) % static_cast<uint64_t>(num_buckets));
}

// SipHash, with a key of two words.
uint64_t StrongHash(const int64_t* key, std::string_view text);

// The steps of MurmurHash64A.
inline constexpr uint64_t kMurmurFactor = 0xC6A4A7935BD1E995;
constexpr uint64_t MurmurMix(uint64_t word) { return word ^ word >> 47; }
constexpr uint64_t MurmurStep(uint64_t hash, uint64_t word) {
  return (hash ^ MurmurMix(word * kMurmurFactor) * kMurmurFactor) * kMurmurFactor;
}
constexpr uint64_t MurmurFinish(uint64_t hash) {
  return MurmurMix(MurmurMix(hash) * kMurmurFactor);
}

}  // namespace tenon

#endif  // TENON_OPS_TEXT_FINGERPRINT_H_
