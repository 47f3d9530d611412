#include "batching/batch_run.h"

#include <algorithm>
#include <atomic>

#include "batching/batch_request.h"
#include "batching/rows.h"
#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/run_limits.h"
#include "runtime/threads/doorbell.h"

namespace tenon::batching {
namespace {

using Answer = absl::StatusOr<std::vector<Tensor>>;

BatchRequest& RequestOf(const Piece& piece) { return static_cast<BatchRequest&>(*piece.task); }

void Deliver(Piece& piece, Answer results) {
  const Piece answered = std::move(piece);
  RequestOf(answered).Deliver(answered.first_row, answered.rows, std::move(results));
}

// A batch that has left its queue. Whatever is thrown on its way, its requests are answered.
struct OwedBatch : Batch {
  OwedBatch() = default;
  explicit OwedBatch(Batch batch) : Batch(std::move(batch)) {}
  OwedBatch(OwedBatch&&) = default;
  ~OwedBatch() { Fail(OutOfMemory()); }

  void Fail(const absl::Status& failure) {
    for (Piece& piece : pieces) {
      if (piece.task) Deliver(piece, failure);
    }
  }
};

// The scheduler's place for a batch, which its reruns share.
class Flight final : public Object {
 public:
  Flight(Scheduler& scheduler, int queue)
      : scheduler_(Ref<Scheduler>::Share(&scheduler)), queue_(queue) {}
  ~Flight() override { scheduler_->Release(queue_, reruns); }

  std::atomic<int64_t> reruns = 0;

 private:
  const Ref<Scheduler> scheduler_;
  const int queue_;
};

// A request that has stopped may not have had its turn to say so.
void DropStopped(Batch& batch) {
  for (Piece& piece : batch.pieces) {
    const absl::Status status = RunLimits(RequestOf(piece).context().options()).Check();
    if (status.ok()) continue;
    batch.rows -= piece.rows;
    Deliver(piece, status);
  }
  std::erase_if(batch.pieces, [](const Piece& piece) { return !piece.task; });
}

// The batch stops only when all of its requests have.
RunOptions OptionsFor(const Batch& batch) {
  RunOptions options{.deadline = absl::InfinitePast(), .priority = Priority::kLow};
  for (const Piece& piece : batch.pieces) {
    const RunOptions& theirs = RequestOf(piece).context().options();
    options.deadline = std::max(options.deadline, theirs.deadline);
    // If the batch fails, the others run again without this request.
    if (batch.pieces.size() == 1 || !RequestOf(piece).body().has_side_effects) {
      options.check_numerics |= theirs.check_numerics;
    }
    if (theirs.priority == Priority::kNormal) options.priority = Priority::kNormal;
    if (batch.pieces.size() == 1 && piece.rows == piece.task->rows) {
      options.profile = theirs.profile;
      options.warm_up = theirs.warm_up;
    }
  }
  const bool all_can_stop = std::ranges::all_of(batch.pieces, [](const Piece& piece) {
    const RunOptions& theirs = RequestOf(piece).context().options();
    return theirs.cancel || theirs.deadline != absl::InfiniteFuture();
  });
  if (all_can_stop) {
    const std::shared_ptr<void> wanted(
        nullptr, [cancel = options.cancel.emplace()](void*) { cancel.Cancel(); });
    for (const Piece& piece : batch.pieces) RequestOf(piece).HoldWhileWanted(wanted);
  }
  return options;
}

Answer JoinArguments(const Batch& batch) {
  const BatchRequest& first = RequestOf(batch.pieces[0]);
  std::vector<Tensor> arguments(first.context().inputs().begin(), first.context().inputs().end());
  const int64_t rows = PaddedRows(batch);
  if (batch.pieces.size() == 1 && batch.rows == first.rows && rows == first.rows) return arguments;
  std::vector<RowRange> ranges(batch.pieces.size());
  for (size_t i = 0; i < first.batched().size(); ++i) {
    std::ranges::transform(batch.pieces, ranges.begin(), [&](const Piece& piece) {
      return RowRange{&RequestOf(piece).batched()[i], piece.first_row, piece.rows};
    });
    TENON_ASSIGN_OR_RETURN(arguments[i], JoinRows(ranges, rows, first.context().allocator()));
  }
  return arguments;
}

absl::Status CheckResults(const Batch& batch, const Answer& results) {
  TENON_RETURN_IF_ERROR(results.status());
  const int expected = RequestOf(batch.pieces[0]).context().num_outputs();
  if (std::ssize(*results) != expected) {
    return InvalidArgument("its function has ", results->size(), " results, not ", expected);
  }
  for (size_t i = 0; i < results->size(); ++i) {
    const Shape& shape = (*results)[i].shape();
    if (shape.rank() > 0 && shape[0] == PaddedRows(batch)) continue;
    return FailedPrecondition("output ", i, " has the shape ", shape,
                              ", but its first size must be the batch's, which is ",
                              PaddedRows(batch));
  }
  return absl::OkStatus();
}

Answer CutResults(const std::vector<Tensor>& results, int64_t first_row, const Piece& piece) {
  std::vector<Tensor> part(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const RowRange range{&results[i], first_row, piece.rows};
    TENON_ASSIGN_OR_RETURN(
        part[i], JoinRows({&range, 1}, piece.rows, RequestOf(piece).context().allocator()));
  }
  return part;
}

void Attempt(Ref<Flight> flight, OwedBatch batch);

void OnFailure(Ref<Flight> flight, OwedBatch& batch, const absl::Status& failure, bool has_run) {
  const size_t count = batch.pieces.size();
  if (count == 1 || (has_run && RequestOf(batch.pieces[0]).body().has_side_effects)) {
    flight = {};
    return batch.Fail(failure);
  }
  OwedBatch halves[2];
  for (size_t i = 0; i < count; ++i) halves[i < count / 2 ? 0 : 1].Add(std::move(batch.pieces[i]));
  halves[0].allowed_sizes = halves[1].allowed_sizes = batch.allowed_sizes;
  flight->reruns += 2;
  Attempt(flight, std::move(halves[0]));
  Attempt(std::move(flight), std::move(halves[1]));
}

void OnResults(Ref<Flight> flight, OwedBatch& batch, Answer results) {
  if (const absl::Status status = CheckResults(batch, results); !status.ok()) {
    return OnFailure(std::move(flight), batch, status, /*has_run=*/true);
  }
  const bool is_whole = batch.pieces.size() == 1 && batch.rows == PaddedRows(batch);
  flight = {};  // The next batch need not wait while callers are woken.
  if (is_whole) return Deliver(batch.pieces[0], std::move(results));
  const RingTogether ring_together;
  int64_t first_row = 0;
  for (Piece& piece : batch.pieces) {
    Answer part = CatchExceptions([&] { return CutResults(*results, first_row, piece); });
    first_row += piece.rows;
    Deliver(piece, std::move(part));
  }
}

void Attempt(Ref<Flight> flight, OwedBatch batch) {
  DropStopped(batch);
  if (batch.pieces.empty()) return;
  Answer arguments = CatchExceptions([&] { return JoinArguments(batch); });
  if (!arguments.ok())
    return OnFailure(std::move(flight), batch, arguments.status(), /*has_run=*/false);
  const RunOptions options = OptionsFor(batch);
  const Ref<Task> last = batch.pieces.back().task;
  const auto& caller = static_cast<const BatchRequest&>(*last);
  caller.context().Call(
      caller.body().function, *std::move(arguments), options,
      [flight = std::move(flight), batch = std::move(batch)](Answer results) mutable {
        OnResults(std::move(flight), batch, std::move(results));
      });
}

}  // namespace

void RunBatch(Scheduler& scheduler, int queue, Batch batch) {
  OwedBatch owed(std::move(batch));
  Ref<Flight> flight;
  if (Attempted([&] { flight = MakeRef<Flight>(scheduler, queue); }).ok()) {
    Attempt(std::move(flight), std::move(owed));
  } else {
    scheduler.Release(queue, 0);
  }
}

}  // namespace tenon::batching
