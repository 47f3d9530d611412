#include "runtime/interpreter/pending_op.h"

#include "runtime/catch_exceptions.h"

namespace tenon {

PendingOp::~PendingOp() {
  if (finished_) return;
  Finish(std::uncaught_exceptions() > 0 ? OutOfMemory() : CatchExceptions([] {
    return Internal("the op never finished");
  }));
}

void PendingOp::Start() {
  const OpTypes types = node_.op->types();
  const absl::Status status = CatchExceptions([&] {
    for (int i = 0; i < types.num_inputs(); ++i) {
      if (inputs_[i].dtype() == types.input_type(i)) continue;
      return InvalidArgument("operand ", i, " is ", inputs_[i].dtype(), ", not ",
                             types.input_type(i));
    }
    AsyncContext context(types, Ref<Object>::Share(this));
    node_.op->Start(context);
    return absl::OkStatus();
  });
  if (!status.ok()) Finish(status);
}

void PendingOp::Finish(absl::StatusOr<std::vector<Tensor>> results) {
  if (finished_.exchange(true)) return;
  const absl::Status status = CatchExceptions([&] {
    absl::Status failure = Deliver(std::move(results));
    if (failure.ok()) return failure;
    std::vector<const Tensor*> operands;
    operands.reserve(inputs_.size());
    for (const Tensor& input : inputs_) operands.push_back(&input);
    return node_.Blame(failure, operands);
  });
  inputs_.clear();
  futures_.clear();
  Ref<Request>(request_)->OnOpFinished(this, status);  // That may destroy this object.
}

absl::Status PendingOp::Deliver(absl::StatusOr<std::vector<Tensor>> results) {
  TENON_RETURN_IF_ERROR(results.status());
  if (results->size() != futures_.size()) {
    return InvalidArgument("it gave ", results->size(), " results, not ", futures_.size());
  }
  for (int i = 0; i < std::ssize(futures_); ++i) {
    Tensor& result = (*results)[i];
    if (result.dtype() != node_.op->types().output_type(i)) {
      return InvalidArgument("result ", i, " is ", result.dtype(), ", not ",
                             node_.op->types().output_type(i));
    }
    futures_[i]->Set(std::move(result));
  }
  return absl::OkStatus();
}

PendingOp& AsyncContext::pending() const { return static_cast<PendingOp&>(*pending_); }

std::span<const Tensor> AsyncContext::inputs() const { return pending().inputs_; }

const RunOptions& AsyncContext::options() const { return pending().request_->options(); }

bool AsyncContext::is_nested() const { return pending().request_->nesting() > 0; }

bool AsyncContext::has_blocked_caller() const { return pending().request_->has_blocked_caller(); }

const Tensor& AsyncContext::resource(ResourceSlot slot) const {
  return pending().request_->engine().resources[slot];
}

Allocator* AsyncContext::allocator() const { return pending().request_->engine().allocator.get(); }

void AsyncContext::Finish(absl::StatusOr<std::vector<Tensor>> results) const {
  pending().Finish(std::move(results));
}

void AsyncContext::OnStop(absl::AnyInvocable<void()> on_stop) const {
  pending().request_->WatchForStop(&pending(), std::move(on_stop));
}

void AsyncContext::CallAt(Instant time, absl::AnyInvocable<void()> task) const {
  pending().request_->SetAlarm(time, std::move(task));
}

void AsyncContext::Call(FunctionId function, std::vector<Tensor> arguments,
                        const RunOptions& options, Callback done) const {
  Ref<Request>(pending().request_)->Call(function, std::move(arguments), options, std::move(done));
}

}  // namespace tenon
