#include "tools/tenon/bench/service.h"

#include <sys/prctl.h>

#include <ctime>
#include <thread>

namespace tenon {

void Machine::SleepUntil(Instant time) {
  // By default Linux may wake a thread 50 µs late, which would count as latency.
  [[maybe_unused]] static thread_local const int kOnce = prctl(PR_SET_TIMERSLACK, 1000);
  std::this_thread::sleep_until(time);
}

Seconds Machine::CpuTime() { return Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC); }

}  // namespace tenon
