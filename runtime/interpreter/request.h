// One run of a function that may suspend: its streams, its async ops and its answer.
#ifndef TENON_RUNTIME_INTERPRETER_REQUEST_H_
#define TENON_RUNTIME_INTERPRETER_REQUEST_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/any_invocable.h"
#include "runtime/engine.h"
#include "runtime/interpreter/future.h"
#include "runtime/interpreter/run_limits.h"
#include "runtime/threads/doorbell.h"
#include "tenon/model.h"

namespace tenon {

// A thread that *drives* a request runs its ready streams and due alarms until none is left. So a
// new stream costs no hop: it waits for the thread that launched it, and is offered to helpers only
// when that thread meets long work. The request is answered when nobody drives it and no op is
// pending, for then nothing can touch its buffers.
//
// When something becomes ready and nobody drives, a blocked caller is woken to do it. A request
// with a callback is driven by whichever thread made it ready.
//
// Thread-safe. Whoever calls a method holds a reference. Only the methods for the interpreter may
// throw: when another runs out of memory, the request fails, and is still answered.
class Request final : public Object {
 public:
  using Futures = absl::InlinedVector<Ref<Future>, 2>;
  using Task = absl::AnyInvocable<void()>;

  // The most streams that one request can have at once.
  static constexpr size_t kMaxStreams = 1 << 16;
  // How deep async ops can call functions with async ops, which nest on a thread's own stack.
  static constexpr int kMaxNesting = 64;

  Request(const Engine& engine, const RunOptions& options)
      : engine_(engine),
        options_(options),
        limits_(options),
        allowance_(engine.allocator->CreateAllowance(engine.request_memory_limit)) {}

  // Push the function and its arguments here, and then call Run or Start.
  CallStack& root_stack() { return root_.stack; }

  // Blocks until the answer.
  absl::Status Run(std::vector<Tensor>& results);
  // Drives as far as it can, and keeps the engine alive until `done` has been called. The answer is
  // checked against `signature`, if there is one.
  void Start(Model::Callback done, const Signature* signature = nullptr, bool was_queued = false);

  const Engine& engine() const { return engine_; }
  const RunOptions& options() const { return options_; }
  bool has_blocked_caller() const { return !done_ || home_; }
  int nesting() const { return nesting_; }
  bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

  // For the interpreter.
  absl::Status Launch(const LinkedFunction& function, std::vector<Tensor> arguments,
                      Ref<Future> returned);
  void OnFutureSet();
  void StartOp(const LinkedNode& node, std::vector<Tensor> inputs, Futures futures);
  void OnLongWork();
  // If the stream should stop between instructions and go on elsewhere: a future that is ready.
  const Future* PauseForMove() const {
    return must_move_.load(std::memory_order_relaxed) ? &moved_ : nullptr;
  }
  void WakeCaller();

  // For async ops: see AsyncContext.
  void OnOpFinished(const void* op, const absl::Status& status);
  void WatchForStop(const void* op, Task on_stop);
  void SetAlarm(Instant time, Task task);
  void Call(FunctionId function, std::vector<Tensor> arguments, const RunOptions& options,
            Model::Callback done);

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Stream {
    CallStack stack;
    const Future* awaited = nullptr;
    Ref<Future> returned;  // Null for the root.
  };

  struct Alarm {
    Instant time;
    Task task;
  };

  struct RunningOp {
    const void* op;
    Task on_stop;
  };

  enum class Caller : uint8_t { kNone, kWorking, kSpinning, kAsleep };

  void Drive(Lock& lock, int seat, bool runs_alarms = true);
  void RunStream(Lock& lock, Stream& stream, int seat);
  void ResumeStreams();
  void ShareStreams(Lock& lock);
  void RunAlarm(Lock& lock, Task task);
  Task TakeDueAlarm();
  Instant NextAlarm() const;
  void Stop(Lock& lock, const absl::Status& reason);
  void WatchLimits();

  void AlertCaller(Lock& lock);
  void Sleep(Lock& lock);
  void AddAlarm(Lock& lock, Instant time, Task& task);
  void ArrangeToBeDriven(Lock& lock);
  void SetTimer(Instant time);
  void GiveUp(Lock& lock, const absl::Status& reason);
  void PostDrive(Lock& lock);
  void Conclude(Lock& lock);
  absl::Status TakeAnswer(std::vector<Tensor>& results);

  static inline constinit thread_local int callbacks_on_this_thread_ = 0;

  const Engine& engine_;
  const RunOptions options_;
  const RunLimits limits_;
  const Allocator::Owner allowance_;
  Stream root_;
  std::atomic<bool> stopped_ = false;
  std::atomic<bool> needs_caller_ = false;
  std::atomic<bool> must_move_ = false;
  Future moved_;

  // Only with a callback.
  Model::Callback done_;
  const Signature* signature_ = nullptr;
  std::shared_ptr<const Engine> engine_owner_;
  int nesting_ = 0;
  Ref<Request> home_;  // A request whose blocked caller keeps time for this one.

  std::mutex mutex_;
  Doorbell doorbell_;  // The caller's, while it is asleep.
  Caller caller_ = Caller::kNone;
  absl::Status status_;
  bool concluded_ = false;
  bool watches_limits_ = false;
  bool holds_up_others_ = false;  // It is driven by a thread that has more requests to answer.
  int drivers_ = 0;
  int offers_ = 0;  // To helpers that have not come yet.
  Instant timer_set_for_ = kNever;
  absl::InlinedVector<Stream*, 4> ready_;
  absl::InlinedVector<Stream*, 4> suspended_;
  std::vector<std::unique_ptr<Stream>> children_;
  std::vector<Stream*> idle_children_;  // A loop launches the same streams again.
  absl::InlinedVector<RunningOp, 1> running_ops_;
  absl::InlinedVector<Alarm, 2> alarms_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_REQUEST_H_
