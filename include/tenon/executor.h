// Where Tenon's work runs when it is not on the caller's thread.
#ifndef TENON_EXECUTOR_H_
#define TENON_EXECUTOR_H_

#include "absl/functional/any_invocable.h"

namespace tenon {

// A pool of threads. Implement it to have Tenon use your own. Must be thread-safe.
//
// No task waits for another to start, so any order and any delay are correct. A task may spin for
// about 100 µs after its work, in case more follows.
class Executor {
 public:
  using Task = absl::AnyInvocable<void()>;

  virtual ~Executor() = default;

  // Runs `task` exactly once, on another thread. If it cannot, it drops `task` and throws.
  virtual void Post(Task task) = 0;

  // How many tasks can run at once.
  virtual int Concurrency() const = 0;
};

// The executor that models share unless they are given one: oneTBB, with a thread for each core
// that the affinity mask and the cgroup quota allow. It starts no thread before the first Post.
Executor& DefaultExecutor();

}  // namespace tenon

#endif  // TENON_EXECUTOR_H_
