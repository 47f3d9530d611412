// Blocking and callback requests of random sizes, with deadlines, cancellations and failures.
// TENON_STRESS_REQUESTS sets how many; the tsan preset is where this earns its keep.
#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <numeric>

#include "tests/batching/harness.h"
#include "tests/support/thread_pool.h"

namespace tenon {
namespace {

using enum absl::StatusCode;
using enum DType;

constexpr int kClients = 8;
constexpr int kCallbacksInFlight = 6;  // For each client.

// (x, index) gives x + zeros[index], which fails for an index out of range.
Program Echo(Attributes attributes) {
  Program program;
  FunctionBuilder body(program, {kInt64, kInt64});
  const auto zeros =
      body.Op("GatherV2", {body.Constant(Vector<int64_t>({0})), body.parameter(1), body.Scalar(0)});
  body.Return({body.Op("AddV2", {body.parameter(0), zeros})});
  attributes.insert(attributes.end(), {{"f", FunctionId{body.id()}},
                                       {"_num_batched", int64_t{2}},
                                       {"_has_side_effects", false},
                                       {"max_batch_size", int64_t{16}},
                                       {"max_enqueued_batches", int64_t{8}},
                                       {"batch_timeout_micros", int64_t{100}},
                                       {"low_priority_max_batch_size", int64_t{16}},
                                       {"low_priority_max_enqueued_batches", int64_t{4}}});
  FunctionBuilder main(program, {kInt64, kInt64});
  const auto futures = main.Ops("BatchFunction", {main.parameter(0), main.parameter(1)}, attributes,
                                {kInt64}, Opcode::kAsyncExecuteOp);
  main.ReturnFromMain(main.Emit(Opcode::kAwait, {}, futures, {kInt64}));
  return program;
}

struct Trial {
  Trial(int64_t id, std::mt19937& random) {
    const Shape shape{1 + static_cast<int64_t>(random() % 12),
                      1 + static_cast<int64_t>(random() % 2)};
    inputs = {Tensor::Allocate(kInt64, shape).value(), Tensor::Allocate(kInt64, shape).value()};
    const std::span<int64_t> x = inputs[0].mutable_values<int64_t>();
    std::iota(x.begin(), x.end(), id * 100);
    std::ranges::fill(inputs[1].mutable_values<int64_t>(), 0);
    poisoned = random() % 20 == 0;
    if (poisoned) inputs[1].mutable_values<int64_t>()[random() % x.size()] = 1;
    if (random() % 5 == 0) options.deadline = absl::Now() + absl::Microseconds(random() % 1000);
    if (random() % 5 == 0) options.cancel.emplace();
    if (random() % 5 == 0) options.priority = Priority::kLow;
    options.start_on_executor = random() % 5 == 0;
  }

  // Whatever happened to it must be its own doing.
  bool Explains(const Answer& answer) const {
    switch (answer.status().code()) {
      case kOk:
        return !poisoned && Same((*answer)[0], inputs[0]);
      case kInvalidArgument:
        return poisoned;
      case kDeadlineExceeded:
        return options.deadline <= absl::Now() + absl::Milliseconds(1);
      case kCancelled:
        return options.cancel && options.cancel->cancelled();
      default:
        return answer.status().code() == kUnavailable;
    }
  }

  std::vector<Tensor> inputs;
  RunOptions options;
  bool poisoned = false;
};

// The std::counting_semaphore of GCC 12's library can sleep through a release.
class Semaphore {
 public:
  explicit Semaphore(int count) : count_(count) {}

  void acquire() {
    std::unique_lock lock(mutex_);
    released_.wait(lock, [&] { return count_ > 0; });
    --count_;
  }
  void release() {
    const std::lock_guard lock(mutex_);
    ++count_;
    released_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  int count_;
};

class Traffic {
 public:
  explicit Traffic(int64_t requests) : answers_(requests) {}

  void RunClient(const Model& model, int client) {
    std::mt19937 random(client);
    for (int64_t id = client; id < std::ssize(answers_); id += kClients) {
      const Trial trial(id, random);
      SwapAndCancel(trial.options.cancel);
      if (random() % 3 == 0) {
        Record(id, trial, RunMain(model, trial.inputs, trial.options));
        continue;
      }
      places_.acquire();
      model.RunAsync(
          model.signatures()[0], trial.inputs,
          [this, id, trial](const Answer& answer) {
            Record(id, trial, answer);
            places_.release();
          },
          trial.options);
    }
  }

  void AwaitCallbacks() {
    for (int i = 0; i < kClients * kCallbacksInFlight; ++i) places_.acquire();
  }

  void ExpectOneAnswerEach() const {
    EXPECT_EQ(std::count(answers_.begin(), answers_.end(), 1), answers_.size());
    for (absl::StatusCode code : {kOk, kInvalidArgument, kCancelled, kDeadlineExceeded}) {
      EXPECT_GT(outcomes_[static_cast<int>(code)], 0) << "no request ended with " << code;
    }
  }

 private:
  // Cancels the last request that could be, which is some client's and anywhere on its way.
  void SwapAndCancel(std::optional<CancelHandle> handle) {
    if (!handle) return;
    {
      const std::lock_guard lock(mutex_);
      std::swap(handle, to_cancel_);
    }
    if (handle) handle->Cancel();
  }

  void Record(int64_t id, const Trial& trial, const Answer& answer) {
    ++answers_[id];
    ++outcomes_.at(static_cast<int>(answer.status().code()));
    EXPECT_TRUE(trial.Explains(answer)) << "request " << id << ": " << answer.status();
  }

  std::vector<std::atomic<int>> answers_;
  std::array<std::atomic<int64_t>, 17> outcomes_ = {};
  Semaphore places_{kClients * kCallbacksInFlight};
  std::mutex mutex_;
  std::optional<CancelHandle> to_cancel_;
};

TEST(Stress, EachRequestIsAnsweredOnceWithItsOwnRows) {
  const Attributes queues[] = {
      {{"num_batch_threads", int64_t{2}}, {"allowed_batch_sizes", std::vector<int64_t>{4, 16}}},
      {{"num_batch_threads", int64_t{1}},
       {"enable_large_batch_splitting", true},
       {"allowed_batch_sizes", std::vector<int64_t>{4, 8}},
       {"batch_padding_policy", std::string("BATCH_DOWN")},
       {"mixed_priority_policy", std::string("priority_merge")}},
      {{"num_batch_threads", int64_t{0}}}};
  const char* wanted = std::getenv("TENON_STRESS_REQUESTS");
  const int64_t requests = wanted != nullptr ? std::strtoll(wanted, nullptr, 10) : 30'000;
  for (const Attributes& attributes : queues) {
    Traffic traffic(requests / std::ssize(queues) + 1);
    ThreadPool pool(2);
    const Model model = LoadProgram(Echo(attributes), {.executor = &pool}).value();
    std::vector<std::jthread> clients;
    clients.reserve(kClients);
    for (int i = 0; i < kClients; ++i)
      clients.emplace_back([&, i] { traffic.RunClient(model, i); });
    clients.clear();
    traffic.AwaitCallbacks();
    traffic.ExpectOneAnswerEach();
    EXPECT_EQ(model.batch_stats()[0].queued_rows, 0);
  }
}

}  // namespace
}  // namespace tenon
