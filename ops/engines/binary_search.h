// Binary search for many values at once.
#ifndef TENON_OPS_ENGINES_BINARY_SEARCH_H_
#define TENON_OPS_ENGINES_BINARY_SEARCH_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "ops/engines/element_math.h"

namespace tenon {

// Where a value goes among entries that equal it.
enum class Side : uint8_t { kBefore, kAfter };

// Roughly, for one value in a list of `length`.
constexpr double SearchNanos(int64_t length) {
  return 1 + static_cast<double>(std::bit_width(static_cast<uint64_t>(length)));
}

// Writes each value's place in `sorted`, whose length fits in int32, as an int32 or an int64. The
// searches of a group of values go in step and without branches, so that their loads overlap.
template <Side kSide, typename Entry, typename T>
void FindPlaces(std::span<const Entry> sorted, std::span<const T> values, DType dtype,
                std::byte* places) {
  using Number = std::common_type_t<ComputeType<Entry>, ComputeType<T>>;
  constexpr size_t kGroup = 64;
  for (size_t first = 0; first < values.size(); first += kGroup) {
    const size_t count = std::min(kGroup, values.size() - first);
    uint32_t found[kGroup];
    std::fill_n(found, count, 0);
    // The answer is among the `left` + 1 places from found[i] on.
    for (size_t left = sorted.size(); left > 0; left /= 2) {
      const auto step = static_cast<uint32_t>(left - left / 2);
      // In one loop with the loads, the choice would be compiled to a branch.
      Number entries[kGroup];
      for (size_t i = 0; i < count; ++i)
        entries[i] = static_cast<Number>(sorted[found[i] + step - 1]);
      for (size_t i = 0; i < count; ++i) {
        const auto value = static_cast<Number>(values[first + i]);
        const bool is_past = kSide == Side::kBefore ? entries[i] < value : !(value < entries[i]);
        found[i] += step & -uint32_t{is_past};
      }
    }
    if (dtype == DType::kInt32) {
      std::copy_n(found, count, reinterpret_cast<int32_t*>(places) + first);
    } else {
      std::copy_n(found, count, reinterpret_cast<int64_t*>(places) + first);
    }
  }
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_BINARY_SEARCH_H_
