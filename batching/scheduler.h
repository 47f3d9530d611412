// Deciding when batches run.
#ifndef TENON_BATCHING_SCHEDULER_H_
#define TENON_BATCHING_SCHEDULER_H_

#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "batching/queue.h"
#include "tenon/state.h"

namespace tenon::batching {

// The real time, unless a test overrides it.
class Clock {
 public:
  virtual ~Clock() = default;

  static Clock& Real();

  virtual Instant Now() { return SteadyClock::now(); }
  virtual void CallAt(Instant time, Task& sponsor, absl::AnyInvocable<void()> work) {
    sponsor.CallAt(time, std::move(work));
  }
};

// The queues of one (container, shared_name), which take turns at a limited number of batches in
// flight. Thread-safe.
//
// It has no thread and never polls. Whenever something waits, it has asked one waiting task to call
// it back at the time when the next batch is due; that call takes the batch and runs it.
class Scheduler final : public State {
 public:
  // Runs a batch of the queue with that index, and calls Release once that is over.
  using RunBatch = std::function<void(Scheduler&, int queue, Batch)>;

  // `policy` must be valid. The eager policy keeps up to `cores` batches in flight.
  Scheduler(Policy policy, int cores, RunBatch run_batch, Clock& clock);

  // A batch runs with one instance's variables, so instances do not share queues.
  Ref<State> MakeBlank() const override;
  void TakeContents(State& /*fresh*/) override {}  // Requests that wait go on waiting.

  const Policy& policy() const { return policy_; }

  // The index of the queue that `names` names. Call it before any other method.
  int DeclareQueue(const BatchStats& names);

  // A full queue is kUnavailable. `task` has at least one row.
  absl::Status Enqueue(int queue, const Ref<Task>& task);

  // Takes the task's waiting rows out of the queue, and says how many there were.
  int64_t Withdraw(int queue, const Task& task);

  void Release(int queue, int64_t reruns);

  // From now on no batch waits for its timeout.
  void Shutdown();

  std::vector<BatchStats> Stats();

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Choice {
    size_t queue = 0;
    Group* group = nullptr;
    Instant ready_at = kNever;
  };

  Choice Choose(Instant now);
  void Arm(Lock& lock, Instant now, Task* newcomer = nullptr);
  void OnAlarm(uint64_t alarm);

  const Policy policy_;
  const int64_t max_in_flight_;
  const RunBatch run_batch_;
  Clock& clock_;

  mutable std::mutex mutex_;
  std::deque<Queue> queues_;
  size_t next_turn_ = 0;
  int64_t in_flight_ = 0;
  bool shut_down_ = false;

  // The one call that counts. Its sponsor is still waiting, so it will come.
  uint64_t alarm_ = 0;
  Instant alarm_time_ = kNever;
  const Task* sponsor_ = nullptr;
};

}  // namespace tenon::batching

#endif  // TENON_BATCHING_SCHEDULER_H_
