// Arithmetic for cutting work and scratch memory into pieces.
#ifndef TENON_OPS_ENGINES_TILING_H_
#define TENON_OPS_ENGINES_TILING_H_

#include <algorithm>
#include <cstdint>

namespace tenon {

inline constexpr int64_t kCacheLineBytes = 64;
inline constexpr int64_t kCacheLineFloats = kCacheLineBytes / sizeof(float);

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t multiple) { return CeilDiv(a, multiple) * multiple; }

// The integers from `begin` up to `end`.
struct Interval {
  int64_t size() const { return end - begin; }

  int64_t begin = 0;
  int64_t end = 0;
};

// One of `parts` consecutive parts of [0, total), whose sizes differ by at most 1.
constexpr Interval EvenPart(int64_t total, int64_t parts, int64_t index) {
  const int64_t begin = total / parts * index + std::min(index, total % parts);
  return {begin, begin + total / parts + (index < total % parts ? 1 : 0)};
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_TILING_H_
