// One call of a BatchFunction, from its operands to its answer.
#ifndef TENON_BATCHING_BATCH_REQUEST_H_
#define TENON_BATCHING_BATCH_REQUEST_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "batching/scheduler.h"
#include "tenon/async_op.h"

namespace tenon::batching {

// The function that a BatchFunction runs, and what is known about it.
struct Body {
  FunctionId function;
  int64_t num_batched = 1;  // The operands after these are captured.
  bool rows_independent = false;
  bool has_side_effects = true;
};

// Its operands stay alive until it is answered, and that waits for every batch that it is in.
// Thread-safe.
class BatchRequest final : public Task {
 public:
  // Queues the op's operands, or finishes the op with the reason why not. `body` outlives it.
  static void Submit(Scheduler& scheduler, int queue, const Body& body, AsyncContext context);

  BatchRequest(const Body& body, AsyncContext context);

  bool CanJoin(const Task& other) const override;
  void CallAt(Instant time, absl::AnyInvocable<void()> work) override {
    context_.CallAt(time, std::move(work));
  }

  const Body& body() const { return body_; }
  const AsyncContext& context() const { return context_; }
  std::span<const Tensor> batched() const { return context_.inputs().first(body_.num_batched); }
  std::span<const Tensor> captured() const { return context_.inputs().subspan(body_.num_batched); }

  // Holds `token` for as long as the request wants an answer.
  void HoldWhileWanted(std::shared_ptr<void> token);

  // Gives the outcome for `count` rows from `first_row` on. The last rows answer the request.
  void Deliver(int64_t first_row, int64_t count, absl::StatusOr<std::vector<Tensor>> results);

 private:
  void Enqueue(Scheduler& scheduler, int queue);
  void WarmUp(const Ref<Scheduler>& scheduler, int queue, size_t sizes_done);
  void AnswerWithoutRows();
  absl::StatusOr<std::vector<Tensor>> JoinParts() const;

  const Body& body_;
  const AsyncContext context_;

  std::mutex mutex_;
  bool stopped_ = false;
  std::vector<std::shared_ptr<void>> tokens_;
  // For a request that was split.
  int64_t rows_delivered_ = 0;
  absl::Status failure_;
  std::map<int64_t, std::vector<Tensor>> parts_;
};

}  // namespace tenon::batching

#endif  // TENON_BATCHING_BATCH_REQUEST_H_
