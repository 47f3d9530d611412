// The load in which requests arrive when they will.
//
// As in a server, a few threads take turns to wait for the next arrival and start it. One that is
// held up by running a request or a batch leaves the arrivals to the others, so a request is late
// only when every core is busy. Its latency still counts from when it was due. The arrivals that
// are overdue exist only as a time, so overload takes no memory.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <optional>
#include <random>

#include "tools/tenon/bench/trial.h"

namespace tenon {
namespace {

using namespace std::chrono_literals;

class Arrivals {
 public:
  Arrivals(Trial& trial, Rate rate) : trial_(trial), gaps_(rate.per_second) {}

  // One thread's share of the sending.
  void Send() {
    Machine& machine = trial_.machine();
    const Instant give_up = trial_.end() + std::max<Instant::duration>(duration(), 1s);
    std::chrono::nanoseconds lateness{0};
    while (const std::optional<Arrival> arrival = Take(lateness)) {
      Instant now = machine.Now();
      for (; now < arrival->due || (IsBacklogFull() && now < give_up); now = machine.Now()) {
        machine.SleepUntil(now < arrival->due ? arrival->due : now + 100us);
      }
      if (now >= give_up) return GiveUp();
      lateness = now - arrival->due;
      Start(*arrival);
    }
  }

  void AddTo(Measurement& measurement) const {
    measurement.mean_lateness = total_lateness_ / std::max<int64_t>(sent_, 1);
    measurement.unsent = unsent_;
  }

 private:
  struct Arrival {
    Instant due;
    size_t request;
  };

  Instant::duration duration() const { return trial_.end() - trial_.start(); }

  std::optional<Arrival> Take(std::chrono::nanoseconds lateness_of_last) {
    const std::lock_guard lock(mutex_);
    total_lateness_ += lateness_of_last;
    if (next_due_ >= duration()) return std::nullopt;
    const Arrival arrival{trial_.start() + std::chrono::round<Instant::duration>(next_due_),
                          next_request_};
    next_due_ += Seconds(gaps_(random_));
    next_request_ = trial_.service().After(next_request_);
    return arrival;
  }

  // No more may wait than have been answered, so answering the last takes about as long again.
  bool IsBacklogFull() const {
    constexpr int64_t kLeast = 1024;
    constexpr int64_t kMost = 65536;
    const int64_t answered = answered_;
    return sent_ - answered >= std::clamp(answered, kLeast, kMost);
  }

  void Start(const Arrival& arrival) {
    ++sent_;
    trial_.Hold();
    trial_.service().RunAsync(
        arrival.request,
        [this, due = arrival.due](const absl::StatusOr<std::vector<Tensor>>& answer) {
          const std::chrono::nanoseconds latency = trial_.machine().Now() - due;
          answer.ok() ? trial_.Record({&latency, 1}) : trial_.RecordFailure(answer.status());
          ++answered_;
          trial_.Release();
        });
  }

  // Counts the arrival in hand and those that nobody has taken.
  void GiveUp() {
    const std::lock_guard lock(mutex_);
    const Seconds left = std::max<Seconds>(duration() - next_due_, Seconds(0));
    unsent_ += 1 + std::llround(left.count() * gaps_.lambda());
    next_due_ = duration();
  }

  Trial& trial_;
  std::atomic<int64_t> sent_ = 0;
  std::atomic<int64_t> answered_ = 0;

  std::mutex mutex_;
  std::mt19937_64 random_;  // Never seeded, so that runs are comparable.
  std::exponential_distribution<double> gaps_;
  Seconds next_due_{0};
  size_t next_request_ = 0;
  Microseconds total_lateness_{0};
  int64_t unsent_ = 0;
};

}  // namespace

Measurement Drive(Trial& trial, Rate rate, bool batches) {
  Arrivals arrivals(trial, rate);
  // While a batch runs on every core, one more thread has to fill the next.
  trial.Run(trial.machine().executor().Concurrency() + (batches ? 1 : 0),
            [&](int) { arrivals.Send(); });
  Measurement measurement = trial.Finish();
  arrivals.AddTo(measurement);
  return measurement;
}

}  // namespace tenon
