// An async op between its start and its answer.
#ifndef TENON_RUNTIME_INTERPRETER_PENDING_OP_H_
#define TENON_RUNTIME_INTERPRETER_PENDING_OP_H_

#include <atomic>
#include <vector>

#include "runtime/interpreter/request.h"
#include "tenon/async_op.h"

namespace tenon {

// What the copies of an AsyncContext share.
class PendingOp final : public Object {
 public:
  PendingOp(Ref<Request> request, const LinkedNode& node, std::vector<Tensor> inputs,
            Request::Futures futures)
      : request_(std::move(request)),
        node_(node),
        inputs_(std::move(inputs)),
        futures_(std::move(futures)) {}
  ~PendingOp() override;

  // Checks the operands and hands them to the op.
  void Start();
  void Finish(absl::StatusOr<std::vector<Tensor>> results);

 private:
  friend class AsyncContext;

  absl::Status Deliver(absl::StatusOr<std::vector<Tensor>> results);

  const Ref<Request> request_;
  const LinkedNode& node_;
  std::vector<Tensor> inputs_;
  Request::Futures futures_;
  std::atomic<bool> finished_ = false;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_PENDING_OP_H_
