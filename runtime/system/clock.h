// The monotonic clock.
#ifndef TENON_RUNTIME_SYSTEM_CLOCK_H_
#define TENON_RUNTIME_SYSTEM_CLOCK_H_

#include <chrono>
#include <cstdint>

namespace tenon {

using SteadyClock = std::chrono::steady_clock;
using Instant = SteadyClock::time_point;

inline constexpr Instant kNever = Instant::max();

inline int64_t NowNanos() {
  return std::chrono::nanoseconds(SteadyClock::now().time_since_epoch()).count();
}

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_CLOCK_H_
