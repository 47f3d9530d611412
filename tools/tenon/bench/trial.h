// One period of load, as the threads that make it share it.
#ifndef TENON_TOOLS_TENON_BENCH_TRIAL_H_
#define TENON_TOOLS_TENON_BENCH_TRIAL_H_

#include <condition_variable>
#include <mutex>
#include <span>

#include "absl/functional/function_ref.h"
#include "tools/tenon/bench/service.h"

namespace tenon {

// It starts and ends with nothing in flight, so its figures cover exactly its requests.
// Thread-safe once started.
class Trial {
 public:
  Trial(Service& service, Machine& machine, Seconds duration);

  Service& service() const { return service_; }
  Machine& machine() const { return machine_; }
  Instant start() const { return start_; }
  Instant end() const { return start_ + duration_; }

  // Starts the clocks once `threads` threads exist, the caller included, and runs `work` on each.
  void Run(int threads, absl::FunctionRef<void(int thread)> work);

  // Finish waits until each Hold has had its Release.
  void Hold();
  void Release();

  void Record(std::span<const std::chrono::nanoseconds> latencies);
  void RecordFailure(const absl::Status& failure);

  Measurement Finish();

 private:
  Service& service_;
  Machine& machine_;
  const std::chrono::nanoseconds duration_;
  const std::vector<BatchStats> batches_before_;
  Instant start_;
  Seconds cpu_before_{0};

  std::mutex mutex_;
  std::condition_variable all_released_;
  int64_t holds_ = 0;
  LatencyHistogram histogram_;
  Measurement measurement_;
};

// The three kinds of load. `batches` says whether requests wait in a batch queue.
Measurement Drive(Trial& trial, Clients clients, bool batches);
Measurement Drive(Trial& trial, InFlight in_flight, bool batches);
Measurement Drive(Trial& trial, Rate rate, bool batches);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_TRIAL_H_
