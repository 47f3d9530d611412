#include "tools/tenon/bench/trial.h"

#include <algorithm>
#include <future>
#include <thread>

namespace tenon {
namespace {

// Twice this still fits in the clock's nanoseconds.
constexpr Seconds kLongestTrial(1e9);

void Subtract(const Histogram& before, Histogram& after) {
  for (int i = 0; i < Histogram::kNumBuckets; ++i) after.buckets[i] -= before.buckets[i];
  after.count -= before.count;
  after.sum -= before.sum;
}

void Subtract(const BatchStats& before, BatchStats& after) {
  after.admitted -= before.admitted;
  after.refused -= before.refused;
  after.abandoned -= before.abandoned;
  after.reruns -= before.reruns;
  Subtract(before.batch_rows, after.batch_rows);
  Subtract(before.padding_rows, after.padding_rows);
  Subtract(before.queue_micros, after.queue_micros);
}

}  // namespace

Trial::Trial(Service& service, Machine& machine, Seconds duration)
    : service_(service),
      machine_(machine),
      duration_(std::chrono::ceil<std::chrono::nanoseconds>(std::min(duration, kLongestTrial))),
      batches_before_(service.batch_stats()) {}

void Trial::Run(int threads, absl::FunctionRef<void(int thread)> work) {
  bool all_exist = false;
  std::vector<std::jthread> others;
  std::promise<void> gate;  // It also opens when destroyed, should a thread fail to start.
  const std::shared_future<void> opened = gate.get_future();
  for (int thread = 1; thread < threads; ++thread) {
    others.emplace_back([&all_exist, work, opened, thread] {
      opened.wait();
      if (all_exist) work(thread);
    });
  }
  all_exist = true;
  cpu_before_ = machine_.CpuTime();
  start_ = machine_.Now();
  gate.set_value();
  work(0);
}

void Trial::Hold() {
  const std::lock_guard lock(mutex_);
  ++holds_;
}

void Trial::Release() {
  const std::lock_guard lock(mutex_);
  if (--holds_ == 0) all_released_.notify_one();
}

void Trial::Record(std::span<const std::chrono::nanoseconds> latencies) {
  const std::lock_guard lock(mutex_);
  for (std::chrono::nanoseconds latency : latencies) histogram_.Record(latency);
}

void Trial::RecordFailure(const absl::Status& failure) {
  const std::lock_guard lock(mutex_);
  ++measurement_.failures;
  measurement_.first_failure.Update(failure);
}

Measurement Trial::Finish() {
  std::unique_lock lock(mutex_);
  all_released_.wait(lock, [&] { return holds_ == 0; });
  measurement_.elapsed = std::max(machine_.Now(), end()) - start_;
  measurement_.cpu = machine_.CpuTime() - cpu_before_;
  measurement_.requests = histogram_.count();
  if (histogram_.count() > 0) {
    measurement_.latencies = {histogram_.mean(),          histogram_.Quantile(0.5),
                              histogram_.Quantile(0.9),   histogram_.Quantile(0.99),
                              histogram_.Quantile(0.999), histogram_.max()};
  }
  measurement_.batches = service_.batch_stats();
  for (size_t i = 0; i < batches_before_.size(); ++i) {
    Subtract(batches_before_[i], measurement_.batches[i]);
  }
  return measurement_;
}

}  // namespace tenon
