#include "batching/batch_request.h"

#include <algorithm>

#include "absl/hash/hash.h"
#include "batching/rows.h"
#include "runtime/catch_exceptions.h"
#include "tenon/model.h"

namespace tenon::batching {
namespace {

using Answer = absl::StatusOr<std::vector<Tensor>>;

absl::Status CheckRows(std::span<const Tensor> batched) {
  for (size_t i = 0; i < batched.size(); ++i) {
    if (batched[i].rank() == 0)
      return InvalidArgument("input ", i, " is a scalar, so it has no rows to batch");
    if (batched[i].shape()[0] != batched[0].shape()[0]) {
      return InvalidArgument("input ", i, " has ", batched[i].shape()[0], " rows, but input 0 has ",
                             batched[0].shape()[0]);
    }
  }
  return absl::OkStatus();
}

}  // namespace

void BatchRequest::Submit(Scheduler& scheduler, int queue, const Body& body, AsyncContext context) {
  if (absl::Status status = CheckRows(context.inputs().first(body.num_batched)); !status.ok()) {
    return context.Finish(std::move(status));
  }
  const auto request = MakeRef<BatchRequest>(body, std::move(context));
  if (request->rows == 0) {
    request->AnswerWithoutRows();
  } else if (request->context_.options().warm_up) {
    request->WarmUp(Ref<Scheduler>::Share(&scheduler), queue, 0);
  } else {
    request->Enqueue(scheduler, queue);
  }
}

BatchRequest::BatchRequest(const Body& body, AsyncContext context)
    : body_(body), context_(std::move(context)) {
  rows = batched()[0].shape()[0];
  kind = body.function.index;
  for (const Tensor& input : batched()) {
    kind = absl::HashOf(kind, absl::MakeConstSpan(input.shape().begin() + 1, input.shape().end()));
  }
  priority = context_.options().priority;
  needs_padding = !body.rows_independent;
  is_nested = context_.is_nested();
  has_own_thread = context_.has_blocked_caller();
}

bool BatchRequest::CanJoin(const Task& other) const {
  const auto& request = static_cast<const BatchRequest&>(other);
  return body_.function == request.body_.function &&
         std::ranges::equal(context_.output_types(), request.context_.output_types()) &&
         std::ranges::equal(batched(), request.batched(), HaveSameRows) &&
         std::ranges::equal(captured(), request.captured(), AreIdentical);
}

void BatchRequest::Enqueue(Scheduler& scheduler, int queue) {
  const auto self = Ref<BatchRequest>::Share(this);
  absl::AnyInvocable<void()> on_stop = [self, scheduler = Ref<Scheduler>::Share(&scheduler),
                                        queue] {
    std::unique_lock lock(self->mutex_);
    self->stopped_ = true;
    std::vector<std::shared_ptr<void>> tokens = std::move(self->tokens_);
    lock.unlock();
    tokens.clear();
    if (const int64_t waiting = scheduler->Withdraw(queue, *self); waiting > 0) {
      self->Deliver(0, waiting, absl::CancelledError());
    }
  };
  if (absl::Status status = scheduler.Enqueue(queue, self); !status.ok()) {
    return context_.Finish(std::move(status));
  }
  context_.OnStop(std::move(on_stop));
}

// Runs copies of the first row at each allowed size, one size after the other, and then the
// request.
void BatchRequest::WarmUp(const Ref<Scheduler>& scheduler, int queue, size_t sizes_done) {
  const std::vector<int64_t>& sizes = scheduler->policy().allowed_batch_sizes;
  if (sizes_done == sizes.size()) return Enqueue(*scheduler, queue);
  std::vector<Tensor> arguments;
  for (const Tensor& input : batched()) {
    const RowRange first_row{&input, 0, 1};
    absl::StatusOr<Tensor> copies =
        JoinRows({&first_row, 1}, sizes[sizes_done], context_.allocator());
    if (!copies.ok()) return context_.Finish(copies.status());
    arguments.push_back(*std::move(copies));
  }
  arguments.insert(arguments.end(), captured().begin(), captured().end());
  context_.Call(
      body_.function, std::move(arguments), context_.options(),
      [self = Ref<BatchRequest>::Share(this), scheduler, queue, sizes_done](const Answer& results) {
        if (!results.ok()) return self->context_.Finish(results.status());
        self->context_.CallAt(Instant::min(),
                              [=] { self->WarmUp(scheduler, queue, sizes_done + 1); });
      });
}

// TensorFlow skips the function and gives each result the shape [0]. Where running it is harmless
// and works, the results keep their other sizes too.
void BatchRequest::AnswerWithoutRows() {
  auto finish = [context = context_](Answer results) {
    const auto is_empty = [](const Tensor& t) { return t.rank() > 0 && t.shape()[0] == 0; };
    if (!results.ok() || !std::ranges::all_of(*results, is_empty)) {
      results.emplace();
      for (DType dtype : context.output_types())
        results->push_back(Tensor::Borrow(dtype, {0}, nullptr));
    }
    context.Finish(std::move(results));
  };
  if (body_.has_side_effects) return finish(absl::CancelledError());
  context_.Call(body_.function, {context_.inputs().begin(), context_.inputs().end()},
                context_.options(), std::move(finish));
}

void BatchRequest::HoldWhileWanted(std::shared_ptr<void> token) {
  const std::lock_guard lock(mutex_);
  if (!stopped_) tokens_.push_back(std::move(token));
}

void BatchRequest::Deliver(int64_t first_row, int64_t count, Answer results) {
  if (count == rows) return context_.Finish(std::move(results));
  std::unique_lock lock(mutex_);
  failure_.Update(results.status());
  if (results.ok()) failure_.Update(Attempted([&] { parts_[first_row] = *std::move(results); }));
  rows_delivered_ += count;
  if (rows_delivered_ < rows) return;
  lock.unlock();
  context_.Finish(CatchExceptions([&] { return JoinParts(); }));
}

Answer BatchRequest::JoinParts() const {
  TENON_RETURN_IF_ERROR(failure_);
  std::vector<Tensor> results;
  for (int i = 0; i < context_.num_outputs(); ++i) {
    std::vector<RowRange> ranges;
    for (const auto& [first_row, part] : parts_) {
      ranges.push_back({&part[i], 0, part[i].shape()[0]});
      if (!HaveSameRows(part[i], *ranges[0].tensor)) {
        return InvalidArgument("the request was split, and output ", i, " came back as both ",
                               *ranges[0].tensor, " and ", part[i]);
      }
    }
    TENON_ASSIGN_OR_RETURN(results.emplace_back(), JoinRows(ranges, rows, context_.allocator()));
  }
  return results;
}

}  // namespace tenon::batching
