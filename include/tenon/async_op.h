// Ops that answer later, without holding a thread meanwhile.
#ifndef TENON_ASYNC_OP_H_
#define TENON_ASYNC_OP_H_

#include <chrono>
#include <span>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "tenon/attribute.h"
#include "tenon/op_context.h"

namespace tenon {

class PendingOp;
struct RunOptions;

// One run of an async op. Copies are the same run, and may be used from any thread. The request is
// not answered before Finish, and of all the methods only Finish and CallAt may follow that.
class AsyncContext : public OpTypes {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<std::vector<Tensor>>)>;

  AsyncContext(const OpTypes& types, Ref<Object> pending)
      : OpTypes(types), pending_(std::move(pending)) {}

  // They may be borrowed from the host: see Tensor::Own.
  std::span<const Tensor> inputs() const;
  const RunOptions& options() const;
  bool is_nested() const;           // Whether the request came from another op's Call.
  bool has_blocked_caller() const;  // Whether CallAt can do without the executor.
  const Tensor& resource(ResourceSlot slot) const;
  Allocator* allocator() const;

  // The first call counts. It may go on with the request, and call its callback, on this thread.
  // Dropping the last copy without it fails the request.
  void Finish(absl::StatusOr<std::vector<Tensor>> results) const;

  // Asks the op to Finish early, because the request has failed, expired or been cancelled. It is
  // called at most once, perhaps before this returns, and can race with a Finish.
  void OnStop(absl::AnyInvocable<void()> on_stop) const;

  // Calls `task` no earlier than `time` and never from inside this call: on the request's own
  // caller if that is blocked, else on the executor. It is dropped if the request ends first.
  void CallAt(std::chrono::steady_clock::time_point time, absl::AnyInvocable<void()> task) const;

  // Runs a function of the model as a request of its own, which only `options` can stop. It starts
  // on this thread, and `done` may be called before this returns. Do not Finish before `done`.
  void Call(FunctionId function, std::vector<Tensor> arguments, const RunOptions& options,
            Callback done) const;

 private:
  PendingOp& pending() const;

  Ref<Object> pending_;
};

}  // namespace tenon

#endif  // TENON_ASYNC_OP_H_
