#include "runtime/interpreter/request.h"

#include <algorithm>
#include <optional>

#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/answer.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/profiler.h"
#include "runtime/system/flush_denormals.h"
#include "runtime/threads/timer.h"

namespace tenon {

absl::Status Request::Run(std::vector<Tensor>& results) {
  Lock lock(mutex_);
  ready_.push_back(&root_);
  bool may_assist = true;
  while (!concluded_) {
    caller_ = Caller::kWorking;
    needs_caller_.store(false, std::memory_order_relaxed);
    const bool is_idle = drivers_ == 0 && running_ops_.empty();
    if (is_idle || !ready_.empty() || (!alarms_.empty() && NextAlarm() <= SteadyClock::now())) {
      ++drivers_;
      Drive(lock, 0);
      if (!lock.owns_lock()) lock.lock();
    } else if (drivers_ > 0 && std::exchange(may_assist, false)) {
      caller_ = Caller::kSpinning;
      lock.unlock();
      engine_.crew->Assist(this, [&] { return needs_caller_.load(std::memory_order_relaxed); });
      lock.lock();
      if (!needs_caller_.load(std::memory_order_relaxed)) continue;
    } else {
      Sleep(lock);
    }
    may_assist = true;
  }
  lock.unlock();
  return TakeAnswer(results);
}

void Request::Start(Model::Callback done, const Signature* signature, bool was_queued) {
  signature_ = signature;
  done_ = std::move(done);
  engine_owner_ = engine_.shared_from_this();
  Lock lock(mutex_);
  ready_.push_back(&root_);
  ++drivers_;
  // An alarm can be a whole batch. It is posted if others may be waiting for this thread: for their
  // answers, inside a callback, or to join that batch, behind a request that was queued.
  Drive(lock, 0, /*runs_alarms=*/callbacks_on_this_thread_ == 0 && !was_queued);
}

// The caller has counted itself among the drivers. The lock may be released on return.
void Request::Drive(Lock& lock, int seat, bool runs_alarms) {
  while (true) {
    if (must_move_.exchange(false, std::memory_order_relaxed)) {
      holds_up_others_ = false;
      --drivers_;
      return PostDrive(lock);
    }
    if (!ready_.empty()) {
      Stream* stream = ready_.back();
      ready_.pop_back();
      RunStream(lock, *stream, seat);
    } else if (Task task = runs_alarms ? TakeDueAlarm() : nullptr) {
      RunAlarm(lock, std::move(task));
    } else {
      break;
    }
  }
  holds_up_others_ = false;
  if (--drivers_ > 0) return;
  if (running_ops_.empty()) {
    Conclude(lock);
  } else if (caller_ == Caller::kNone) {
    ArrangeToBeDriven(lock);
  }
}

void Request::RunStream(Lock& lock, Stream& stream, int seat) {
  lock.unlock();
  std::optional<Profiler> profiler;
  if (options_.profile != nullptr) profiler.emplace(seat);
  const absl::Status status = CatchExceptions([&] {
    const WorkspacePool::Lease workspace(*engine_.workspaces);
    Interpreter interpreter(engine_, *workspace, allowance_.get(), limits_,
                            profiler ? &*profiler : nullptr, this, seat);
    absl::Status outcome = interpreter.Run(stream.stack);
    stream.awaited = interpreter.awaited();
    if (profiler) profiler->AddTo(*options_.profile);
    return outcome;
  });
  const bool child_returned = status.ok() && stream.awaited == nullptr && stream.returned;
  if (child_returned) {
    stream.stack.Clear();
    std::exchange(stream.returned, {})->Set({});
  }
  lock.lock();
  if (!status.ok()) return Stop(lock, status);
  if (child_returned) idle_children_.push_back(&stream);
  if (stream.awaited != nullptr) suspended_.push_back(&stream);
  ResumeStreams();
}

void Request::ResumeStreams() {
  const auto waking = std::ranges::partition(
      suspended_, [](const Stream* stream) { return !stream->awaited->ready(); });
  if (waking.empty()) return;
  ready_.insert(ready_.end(), waking.begin(), waking.end());
  suspended_.erase(waking.begin(), waking.end());
  needs_caller_.store(true, std::memory_order_relaxed);
}

absl::Status Request::Launch(const LinkedFunction& function, std::vector<Tensor> arguments,
                             Ref<Future> returned) {
  const Lock lock(mutex_);
  if (idle_children_.empty()) {
    if (children_.size() >= kMaxStreams) {
      return ResourceExhausted("the request has more than ", kMaxStreams, " streams at once");
    }
    children_.push_back(std::make_unique<Stream>());
    // So that a stream can always move from one list to another.
    idle_children_.reserve(children_.capacity());
    ready_.reserve(children_.capacity() + 1);
    suspended_.reserve(children_.capacity() + 1);
    idle_children_.push_back(children_.back().get());
  }
  Stream* child = idle_children_.back();
  if (!child->stack.HasRoomFor(function)) {
    TENON_RETURN_IF_ERROR(child->stack.MakeRoomFor(function, allowance_.get()));
  }
  idle_children_.pop_back();
  std::ranges::move(arguments, child->stack.Push(function));
  child->returned = std::move(returned);
  ready_.push_back(child);
  return absl::OkStatus();
}

void Request::OnFutureSet() {
  const Lock lock(mutex_);
  ResumeStreams();
}

void Request::OnLongWork() {
  Lock lock(mutex_);
  if (holds_up_others_) {
    moved_.Set({});
    must_move_.store(true, std::memory_order_relaxed);
  }
  // Other requests may be waiting for an alarm, so it cannot wait for this one's streams.
  if (Task task = TakeDueAlarm()) {
    const FlushDenormals for_callbacks(false);
    RunAlarm(lock, std::move(task));
  }
  if (engine_.crew != nullptr) ShareStreams(lock);
}

void Request::ShareStreams(Lock& lock) {
  const bool caller_is_free = caller_ == Caller::kSpinning || caller_ == Caller::kAsleep;
  const int unclaimed = static_cast<int>(ready_.size()) - offers_ - (caller_is_free ? 1 : 0);
  const int wanted = std::min(unclaimed, engine_.crew->threads() - drivers_ - offers_);
  for (int i = 0; i < wanted; ++i) {
    const bool offered = engine_.crew->Offer([self = Ref<Request>::Share(this)](int seat) {
      Lock helper_lock(self->mutex_);
      --self->offers_;
      if (self->ready_.empty()) return;
      ++self->drivers_;
      self->Drive(helper_lock, seat);
    });
    if (offered) ++offers_;
  }
  if (caller_is_free && !ready_.empty()) AlertCaller(lock);
}

// Streams that run see the flag; those that wait are simply never resumed.
void Request::Stop(Lock& lock, const absl::Status& reason) {
  if (concluded_ || !status_.ok()) return;
  status_ = reason;
  stopped_.store(true, std::memory_order_relaxed);
  const auto has_hook = [](const RunningOp& running) { return running.on_stop != nullptr; };
  while (true) {
    const auto running = std::ranges::find_if(running_ops_, has_hook);
    if (running == running_ops_.end()) return;
    RunAlarm(lock, std::exchange(running->on_stop, nullptr));
  }
}

// Releases the lock.
void Request::Conclude(Lock& lock) {
  if (status_.ok() && !suspended_.empty()) {
    status_ = CatchExceptions(
        [] { return DataLoss("the bytecode waits for a promise that nobody keeps"); });
  }
  concluded_ = true;
  if (caller_ != Caller::kNone) return AlertCaller(lock);
  const Instant timer = home_ ? kNever : timer_set_for_;
  lock.unlock();
  if (timer != kNever) Timer::OfThisProcess().Cancel({timer, this});
  const std::shared_ptr<const Engine> engine_owner = std::move(engine_owner_);
  ++callbacks_on_this_thread_;
  std::vector<Tensor> results;
  absl::Status status = TakeAnswer(results);
  if (signature_ != nullptr) status = Vouch(*signature_, std::move(status), results);
  Answer(std::exchange(done_, nullptr), std::move(status), std::move(results));
  --callbacks_on_this_thread_;
  if (home_) home_->OnOpFinished(this, absl::OkStatus());
}

// Also lets go of everything, since a helper that never came may hold the request a while longer.
absl::Status Request::TakeAnswer(std::vector<Tensor>& results) {
  if (watches_limits_ && limits_.cancel != nullptr) limits_.cancel->Unsubscribe(this);
  alarms_.clear();
  children_.clear();
  const absl::Status status = CatchExceptions([&] {
    if (!status_.ok()) return status_;
    return Interpreter::TakeResults(root_.stack, results, allowance_.get());
  });
  if (!status.ok()) root_.stack.Clear();
  return status;
}

}  // namespace tenon
