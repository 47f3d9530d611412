// Real models with BatchFunctions, on a clock and an executor that move only when a test says so.
#ifndef TENON_TESTS_BATCHING_HARNESS_H_
#define TENON_TESTS_BATCHING_HARNESS_H_

#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "batching/scheduler.h"
#include "tenon/async_op.h"
#include "tests/support/program_builder.h"
#include "tests/support/testing.h"

namespace tenon {

using Rows = std::vector<int>;
using Answer = absl::StatusOr<std::vector<Tensor>>;

inline constexpr int64_t kT = 3000;  // The usual timeout, in microseconds.

// A batch, as its function saw it.
struct Seen {
  int64_t micros;
  Rows rows;
  friend bool operator==(const Seen&, const Seen&) = default;
};
void PrintTo(const Seen& seen, std::ostream* out);

// What a caller has got so far.
struct Reply {
  std::optional<absl::StatusCode> code() const {
    return answer ? std::optional(answer->status().code()) : std::nullopt;
  }
  Rows rows() const { return answer && answer->ok() ? ValuesOf<int>((**answer)[0]) : Rows{}; }

  std::optional<Answer> answer;
};

class BatchingTest : public ::testing::Test, batching::Clock, Executor {
 protected:
  // Each set of attributes makes a signature that is one BatchFunction, on int32 inputs. They
  // change those of the usual queue: one thread, batches of 4 and the timeout kT. All run the same
  // function, which returns its first input plus any scalar that it captures.
  absl::Status TryLoad(const std::vector<Attributes>& ops, int num_inputs = 1,
                       const BatchingOptions& options = {});
  void Load(const Attributes& attributes = {}) { ASSERT_OK(TryLoad({attributes})); }

  const Reply& Send(std::vector<Tensor> inputs, const RunOptions& options = {}, int op = 0);
  const Reply& Send(const Rows& rows, const RunOptions& options = {}, int op = 0);

  void AdvanceTo(int64_t micros);
  // Lets the oldest of the slow batches return.
  void FinishSlowBatch();
  // Does whatever is due.
  void Settle();

  void TearDown() override;

  std::optional<Model> model_;
  std::vector<Seen> seen_;
  std::deque<AsyncContext> slow_batches_;

  // How the function behaves.
  bool slow_ = false;
  std::optional<int> poison_;
  std::function<Tensor(const Tensor&)> transform_;

 private:
  Instant Now() override { return Instant(std::chrono::microseconds(micros_)); }
  void CallAt(Instant time, batching::Task& sponsor, Task work) override;
  void Post(Task task) override;
  int Concurrency() const override { return 2; }

  void RunBody(const AsyncContext& context);
  void FinishBody(const AsyncContext& context);

  int64_t micros_ = 0;
  std::deque<Reply> replies_;
  std::mutex mutex_;  // The timer's thread posts when a real deadline passes.
  std::multimap<Instant, Task> due_;
};

}  // namespace tenon

#endif  // TENON_TESTS_BATCHING_HARNESS_H_
