// The hash map for the runtime and its ops.
#ifndef TENON_RUNTIME_FLAT_MAP_H_
#define TENON_RUNTIME_FLAT_MAP_H_

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace tenon {

// Abseil's map is left corrupt if there is no memory when it grows. This one moves to a larger map
// first, so it stays as it was.
template <typename Key, typename Value>
class FlatMap : private absl::flat_hash_map<Key, Value> {
  using Base = absl::flat_hash_map<Key, Value>;

 public:
  using Base::begin;
  using Base::capacity;
  using Base::clear;
  using Base::empty;
  using Base::end;
  using Base::extract;
  using Base::find;
  using Base::size;

  void reserve(size_t count) {
    // Abseil's map grows by itself only if it is smaller than this, or over 25/32 full.
    constexpr size_t kLeastCapacity = 31;
    if (4 * count <= 3 * capacity()) return;
    Base larger(std::max(kLeastCapacity, count + count / 3 + 1));
    larger.merge(static_cast<Base&>(*this));
    Base::swap(larger);
  }

  template <typename K, typename... Arguments>
  auto try_emplace(const K& key, Arguments&&... arguments) {
    reserve(size() + 1);
    return Base::try_emplace(key, std::forward<Arguments>(arguments)...);
  }

  Value& operator[](const Key& key) { return try_emplace(key).first->second; }
};

}  // namespace tenon

#endif  // TENON_RUNTIME_FLAT_MAP_H_
