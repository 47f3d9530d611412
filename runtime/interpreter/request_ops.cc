// A request's side of its async ops.
#include <algorithm>

#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/pending_op.h"
#include "runtime/interpreter/request.h"

namespace tenon {

void Request::StartOp(const LinkedNode& node, std::vector<Tensor> inputs, Futures futures) {
  const auto op =
      MakeRef<PendingOp>(Ref<Request>::Share(this), node, std::move(inputs), std::move(futures));
  Lock lock(mutex_);
  running_ops_.push_back({op.get(), nullptr});
  const bool is_first = !std::exchange(watches_limits_, true);
  lock.unlock();
  const absl::Status status = is_first ? Attempted([&] { WatchLimits(); }) : absl::OkStatus();
  status.ok() ? op->Start() : op->Finish(status);
}

// A running stream checks the limits itself, but one that waits for an op cannot.
void Request::WatchLimits() {
  const auto stop = [self = Ref<Request>::Share(this)] {
    const absl::Status reason = self->limits_.Check();
    Lock lock(self->mutex_);
    self->Stop(lock, reason);
  };
  if (limits_.deadline != kNever) SetAlarm(limits_.deadline, stop);
  if (limits_.cancel != nullptr) limits_.cancel->Subscribe(this, stop);
}

void Request::WatchForStop(const void* op, Task on_stop) {
  Lock lock(mutex_);
  const auto running = std::ranges::find(running_ops_, op, &RunningOp::op);
  if (running == running_ops_.end()) return;
  if (status_.ok()) {
    running->on_stop = std::move(on_stop);
  } else {
    lock.unlock();
    Attempted(on_stop).IgnoreError();
  }
}

void Request::OnOpFinished(const void* op, const absl::Status& status) {
  Task on_stop;  // Destroyed without the lock.
  Lock lock(mutex_);
  const auto running = std::ranges::find(running_ops_, op, &RunningOp::op);
  if (running == running_ops_.end()) return;
  on_stop = std::move(running->on_stop);
  if (!status.ok()) Stop(lock, status);
  running_ops_.erase(std::ranges::find(running_ops_, op, &RunningOp::op));
  ResumeStreams();
  if (caller_ != Caller::kNone) {
    AlertCaller(lock);
  } else if (drivers_ == 0) {
    RingTogether::End();
    holds_up_others_ = callbacks_on_this_thread_ > 0 && !home_;
    ++drivers_;
    Drive(lock, 0, /*runs_alarms=*/!holds_up_others_);
  }
}

void Request::Call(FunctionId function, std::vector<Tensor> arguments, const RunOptions& options,
                   Model::Callback done) {
  Ref<Request> callee;
  const absl::Status refusal = CatchExceptions([&] {
    const std::vector<LinkedFunction>& functions = engine_.program->functions;
    if (function.index >= functions.size() ||
        functions[function.index].num_parameters != arguments.size()) {
      return InvalidArgument("its function does not take ", arguments.size(), " arguments");
    }
    if (nesting_ >= kMaxNesting) {
      return ResourceExhausted("asynchronous calls are nested more than ", kMaxNesting, " deep");
    }
    callee = MakeRef<Request>(engine_, options);
    callee->nesting_ = nesting_ + 1;
    std::ranges::move(arguments, callee->root_stack().Push(functions[function.index]));
    callee->home_ = done_ ? home_ : Ref<Request>::Share(this);
    if (callee->home_) {
      const Lock lock(callee->home_->mutex_);
      callee->home_->running_ops_.push_back({callee.get(), nullptr});  // Its caller has to stay.
    }
    return absl::OkStatus();
  });
  if (refusal.ok()) return callee->Start(std::move(done));
  callee = {};
  done(refusal);
}

}  // namespace tenon
