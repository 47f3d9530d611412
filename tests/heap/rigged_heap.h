// A replacement of operator new that counts and can fail. A test that links it is a program of its
// own.
#ifndef TENON_TESTS_HEAP_RIGGED_HEAP_H_
#define TENON_TESTS_HEAP_RIGGED_HEAP_H_

#include <atomic>
#include <cstdint>

namespace tenon::heap {

inline constexpr int64_t kNever = INT64_MAX;

inline std::atomic<int64_t> live_blocks = 0;
// Each attempt counts it down. The one that finds it zero fails, and later ones if `keeps_failing`.
inline std::atomic<int64_t> successes_left = kNever;
inline std::atomic<bool> keeps_failing = false;

}  // namespace tenon::heap

#endif  // TENON_TESTS_HEAP_RIGGED_HEAP_H_
