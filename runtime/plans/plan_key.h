// What a plan was made for: the types and shapes of a segment's inputs, and some of their values.
#ifndef TENON_RUNTIME_PLANS_PLAN_KEY_H_
#define TENON_RUNTIME_PLANS_PLAN_KEY_H_

#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "runtime/linker/segment.h"

namespace tenon {

class PlanKey {
 public:
  PlanKey(const Segment& segment, const Tensor* frame) {
    ForEachWord(segment, frame, [&](uint64_t word) {
      words_.push_back(word);
      return true;
    });
  }

  // Nothing if a keyed input is too large, or has elements that are not plain bytes.
  static std::optional<uint64_t> Hash(const Segment& segment, const Tensor* frame) {
    uint64_t hash = 0;
    const bool has_key = ForEachWord(segment, frame, [&](uint64_t word) {
      hash = (hash ^ hash >> 32 ^ word) * 0x9E3779B97F4A7C15;
      return true;
    });
    return has_key ? std::optional(hash) : std::nullopt;
  }

  // Earlier words fix how many follow, so a comparison ends before the shorter key does.
  bool Matches(const Segment& segment, const Tensor* frame) const {
    const uint64_t* next = words_.data();
    return ForEachWord(segment, frame, [&](uint64_t word) { return word == *next++; });
  }

 private:
  static constexpr size_t kMaxValueBytes = 1024;

  template <typename Visit>
  static bool ForEachWord(const Segment& segment, const Tensor* frame, const Visit& visit) {
    for (const Segment::Input& input : segment.inputs) {
      const Tensor& tensor = frame[input.slot];
      if (!visit(static_cast<uint64_t>(tensor.dtype()) << 32 | tensor.rank())) return false;
      for (int64_t size : tensor.shape()) {
        if (!visit(size)) return false;
      }
      if (!input.keyed) continue;
      const size_t bytes = tensor.num_bytes();
      if (bytes > kMaxValueBytes || tensor.dtype() >= DType::kString) return false;
      for (size_t at = 0; at < bytes; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        std::memcpy(&word, tensor.data() + at, std::min(sizeof word, bytes - at));
        if (!visit(word)) return false;
      }
    }
    return true;
  }

  std::vector<uint64_t> words_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_PLAN_KEY_H_
