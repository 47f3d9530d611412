// The one thread that keeps time for requests that have no blocked caller.
#ifndef TENON_RUNTIME_THREADS_TIMER_H_
#define TENON_RUNTIME_THREADS_TIMER_H_

#include <condition_variable>
#include <map>
#include <mutex>
#include <utility>

#include "absl/functional/any_invocable.h"
#include "runtime/system/clock.h"

namespace tenon {

// Thread-safe. Its thread starts with the first Set, and sleeps while nothing is due.
class Timer {
 public:
  using Key = std::pair<Instant, const void*>;  // When, and for whom.

  static Timer& OfThisProcess();

  // `task` runs on the timer's thread, so it must only pass work on.
  void Set(Key key, absl::AnyInvocable<void()> task);
  // The task may be running already.
  void Cancel(Key key);

 private:
  [[noreturn]] void Serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Key, absl::AnyInvocable<void()>> tasks_;
  Instant sleeping_until_ = Instant::min();
  bool started_ = false;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_THREADS_TIMER_H_
