#include "tools/tenon/progress.h"

#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "api/text.h"

namespace tenon {

Progress::Progress(std::string activity) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0) return;
  ticker_ = std::jthread([this](const std::stop_token& stop) { Tick(stop); });
}

void Progress::SetStep(std::string_view step) {
  constexpr size_t kMaxWidth = 56;  // A line that wraps could not be erased.
  const std::scoped_lock lock(mutex_);
  step_ = ": " + Legible(step.substr(0, kMaxWidth));
}

void Progress::Note(std::string_view note) {
  const std::scoped_lock lock(mutex_);
  Erase();
  std::cerr << "Note: " << Legible(note) << '\n';
}

void Progress::Tick(const std::stop_token& stop) {
  constexpr auto kInterval = std::chrono::milliseconds(200);
  const auto start = std::chrono::steady_clock::now();
  std::condition_variable_any sleep;
  std::unique_lock lock(mutex_);
  while (!sleep.wait_for(lock, stop, kInterval, [&] { return stop.stop_requested(); })) {
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    Erase();
    std::cerr << absl::StrFormat("%s, %.1f s%s", activity_, taken.count(), step_);
    is_shown_ = true;
  }
  Erase();
}

void Progress::Erase() {
  if (std::exchange(is_shown_, false)) std::cerr << "\r\033[K";
}

}  // namespace tenon
