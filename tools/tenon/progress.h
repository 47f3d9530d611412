// Showing that long work is going on.
#ifndef TENON_TOOLS_TENON_PROGRESS_H_
#define TENON_TOOLS_TENON_PROGRESS_H_

#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace tenon {

// While it lives, a line on standard error gives `activity` and the time that it has taken. Unless
// standard error is a terminal, there is no such line and no thread. Thread-safe.
class Progress {
 public:
  explicit Progress(std::string activity);

  // Adds to the line what is being done now.
  void SetStep(std::string_view step);
  // Prints a line that stays, terminal or not.
  void Note(std::string_view note);

 private:
  void Tick(const std::stop_token& stop);
  void Erase();

  const std::string activity_;
  std::mutex mutex_;  // Guards standard error and the next two.
  std::string step_;
  bool is_shown_ = false;
  std::jthread ticker_;  // Last, so that it ends first.
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_PROGRESS_H_
