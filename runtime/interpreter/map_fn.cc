// The interpreter's kMapFn: a loop whose trips are independent, and so can share the threads.
#include <algorithm>
#include <mutex>

#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/interpreter.h"

namespace tenon {
namespace {

// The results of all trips, each written straight to its place.
class StackedResults {
 public:
  explicit StackedResults(Allocator* allocator) : allocator_(allocator) {}

  absl::Status AllocateLike(const std::vector<Tensor>& results, int64_t trips) {
    for (const Tensor& result : results) {
      Shape shape = result.shape();
      shape.Insert(0, trips);
      TENON_ASSIGN_OR_RETURN(stacked_.emplace_back(),
                             Tensor::Allocate(result.dtype(), std::move(shape), allocator_));
    }
    return absl::OkStatus();
  }

  // Thread-safe for different trips.
  absl::Status Store(int64_t trip, const std::vector<Tensor>& results) {
    for (size_t i = 0; i < results.size(); ++i) {
      const Tensor& result = results[i];
      Tensor& whole = stacked_[i];
      if (result.dtype() != whole.dtype() || result.shape() != whole.shape().Slice(1)) {
        return InvalidArgument("a loop's results cannot be stacked: trip ", trip, " gives ", result,
                               ", but trip 0 gave ", whole.dtype(), whole.shape().Slice(1));
      }
      if (result.dtype() != DType::kString) {
        std::copy_n(result.data(), result.num_bytes(),
                    whole.mutable_data() + trip * result.num_bytes());
        continue;
      }
      const std::lock_guard lock(text_mutex_);
      int64_t next = trip * result.num_elements();
      for (std::string_view text : result.values<std::string_view>()) {
        TENON_RETURN_IF_ERROR(whole.SetString(next++, text, allocator_));
      }
    }
    return absl::OkStatus();
  }

  Tensor Take(size_t index) { return std::move(stacked_[index]); }

 private:
  Allocator* const allocator_;
  std::vector<Tensor> stacked_;
  std::mutex text_mutex_;
};

}  // namespace

// Gives the estimated time of the trips.
absl::StatusOr<double> Interpreter::RunTrips(const LinkedInstruction& map, const Tensor* frame,
                                             int64_t begin, int64_t end, int seat,
                                             TripSink store) const {
  const WorkspacePool::Lease workspace(*engine_.workspaces);
  Interpreter interpreter(engine_, *workspace, allocator(), limits_, profiler_, nullptr, seat);
  interpreter.outer_ = this;
  CallStack stack;
  std::vector<Tensor> results;
  for (int64_t trip = begin; trip < end; ++trip) {
    Tensor* parameters = stack.Push(*map.callees[0]);
    parameters[0] = Tensor::Scalar(static_cast<int32_t>(trip));
    for (size_t i = 1; i < map.operands.size(); ++i) parameters[i] = map.operands[i].Peek(frame);
    TENON_RETURN_IF_ERROR(interpreter.Run(stack));
    TENON_RETURN_IF_ERROR(TakeResults(stack, results, allocator()));
    TENON_RETURN_IF_ERROR(store(trip, results));
  }
  return interpreter.nanos_spent();
}

absl::Status Interpreter::Map(const LinkedInstruction& map, Tensor* frame) {
  int nesting = 0;
  for (const Interpreter* outer = outer_; outer != nullptr; outer = outer->outer_) ++nesting;
  if (nesting >= kMaxMapNesting) {
    return ResourceExhausted("parallel loops are nested more than ", kMaxMapNesting, " deep");
  }
  const Tensor& count = map.operands[0].Peek(frame);
  if (count.dtype() != DType::kInt32 || count.rank() != 0 || *count.data<int32_t>() < 1) {
    return InvalidArgument("a parallel loop needs a positive int32 scalar of trips");
  }
  const int64_t trips = *count.data<int32_t>();

  // The first trip shows the results' shapes, and whether the rest are worth sharing.
  StackedResults stacked(allocator());
  const auto store = [&](int64_t trip, const std::vector<Tensor>& results) {
    if (trip == 0) TENON_RETURN_IF_ERROR(stacked.AllocateLike(results, trips));
    return stacked.Store(trip, results);
  };
  TENON_ASSIGN_OR_RETURN(const double nanos_each, RunTrips(map, frame, 0, 1, member_.seat, store));

  std::mutex failure_mutex;
  absl::Status failure;
  int64_t failed_from = trips;  // The earliest failure is the one that a plain loop would meet.
  const auto run = [&](int64_t begin, int64_t end, int seat) {
    const absl::Status status = CatchExceptions([&] {
                                  return RunTrips(map, frame, begin + 1, end + 1, seat, store);
                                }).status();
    const std::lock_guard lock(failure_mutex);
    if (status.ok() || begin > failed_from) return;
    failed_from = begin;
    failure = status;
  };
  const double nanos = nanos_each * static_cast<double>(trips - 1);
  if (!Spend(nanos)) return Stopped();
  if (nanos < kNanosPerReport || profiler_ != nullptr) {  // A profiler is for one thread.
    run(0, trips - 1, member_.seat);
  } else {
    ParallelFor(trips - 1, nanos_each, run);
  }
  TENON_RETURN_IF_ERROR(failure);
  for (size_t i = 0; i < map.results.size(); ++i) frame[map.results[i]] = stacked.Take(i);
  for (const Source& source : map.operands) source.Drop(frame);
  return absl::OkStatus();
}

}  // namespace tenon
