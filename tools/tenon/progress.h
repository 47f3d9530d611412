// Showing that a long measurement is going on.
#ifndef TENON_TOOLS_TENON_BENCH_PROGRESS_H_
#define TENON_TOOLS_TENON_BENCH_PROGRESS_H_

#include <string>
#include <thread>

namespace tenon {

// While it lives, a line on standard error gives `activity` and the time that it has taken. Unless
// standard error is a terminal, it does nothing and starts no thread.
class Progress {
 public:
  explicit Progress(std::string activity);

 private:
  std::jthread ticker_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_PROGRESS_H_
