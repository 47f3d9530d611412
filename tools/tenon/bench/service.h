// What the load generator sends requests to, and the machine that it does so on.
#ifndef TENON_TOOLS_TENON_BENCH_SERVICE_H_
#define TENON_TOOLS_TENON_BENCH_SERVICE_H_

#include <cstddef>
#include <vector>

#include "runtime/system/clock.h"
#include "tenon/model.h"
#include "tools/tenon/bench/measurement.h"

namespace tenon {

// A model and some requests for it, which are numbered from 0. Thread-safe.
class Service {
 public:
  explicit Service(size_t num_requests) : num_requests_(num_requests) {}
  virtual ~Service() = default;

  size_t num_requests() const { return num_requests_; }

  // These are as Model's. WarmUp is Run with RunOptions::warm_up.
  virtual absl::Status Run(size_t request, std::vector<Tensor>& outputs) = 0;
  virtual absl::Status WarmUp(size_t request) = 0;
  virtual void RunAsync(size_t request, Model::Callback done) = 0;
  virtual std::vector<BatchStats> batch_stats() const = 0;

  size_t After(size_t request) const { return request + 1 == num_requests() ? 0 : request + 1; }

 private:
  size_t num_requests_;
};

// Time and threads: the real ones, unless a test overrides them.
class Machine {
 public:
  virtual ~Machine() = default;

  virtual Instant Now() { return SteadyClock::now(); }
  virtual void SleepUntil(Instant time);
  virtual Seconds CpuTime();
  virtual Executor& executor() { return DefaultExecutor(); }
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_SERVICE_H_
