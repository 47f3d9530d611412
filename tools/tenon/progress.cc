#include "tools/tenon/bench/progress.h"

#include <unistd.h>

#include <condition_variable>
#include <iostream>
#include <mutex>

#include "absl/strings/str_format.h"
#include "runtime/clock.h"
#include "tools/tenon/bench/measurement.h"

namespace tenon {
namespace {

void Tick(const std::stop_token& stop, const std::string& activity) {
  constexpr auto kInterval = std::chrono::milliseconds(200);
  const Instant start = SteadyClock::now();
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::string line;
  while (!stop.stop_requested()) {
    line = absl::StrFormat("%s: %.1f s", activity, Seconds(SteadyClock::now() - start).count());
    std::cerr << '\r' + line;
    std::condition_variable_any().wait_for(lock, stop, kInterval, [] { return false; });
  }
  std::cerr << '\r' + std::string(line.size(), ' ') + '\r';
}

}  // namespace

Progress::Progress(std::string activity) {
  if (isatty(STDERR_FILENO) == 1) ticker_ = std::jthread(Tick, std::move(activity));
}

}  // namespace tenon
