#include "tools/tenon/bench/load_generator.h"

#include <algorithm>
#include <utility>

#include "tools/tenon/bench/trial.h"

namespace tenon {
namespace {

constexpr Seconds kUsualWarmUp(0.25);
// A plan is recorded when its shapes are seen a second time.
constexpr size_t kWarmUpRounds = 2;

void AddFailures(const Measurement& earlier, Measurement& later) {
  later.failures += earlier.failures;
  if (earlier.failures > 0) later.first_failure = earlier.first_failure;
}

}  // namespace

LoadGenerator::LoadGenerator(Service& service, Machine& machine, Seconds duration)
    : service_(service), machine_(machine), duration_(duration) {
  Trial trial(service, machine, duration);
  trial.Run(1, [&](int) {
    const auto note = [&](const absl::Status& status) {
      if (!status.ok()) trial.RecordFailure(status);
    };
    for (size_t round = 0; round < kWarmUpRounds; ++round) note(service.WarmUp(0));
    std::vector<Tensor> outputs;
    for (size_t request = 1; request < service.num_requests(); ++request) {
      if (machine.Now() >= trial.end()) break;
      for (size_t round = 0; round < kWarmUpRounds; ++round) note(service.Run(request, outputs));
    }
  });
  first_requests_ = trial.Finish();
  batches_ = std::ranges::any_of(first_requests_.batches,
                                 [](const BatchStats& queue) { return queue.admitted > 0; });
}

Measurement LoadGenerator::Measure(const Load& load) {
  const Measurement warm_up = RunTrial(load, std::min(kUsualWarmUp, duration_ / 5));
  Measurement measurement = RunTrial(load, duration_);
  AddFailures(warm_up, measurement);
  AddFailures(std::exchange(first_requests_, {}), measurement);
  return measurement;
}

Load LoadGenerator::SaturatingLoad() const {
  constexpr int kRequestsForACore = 128;
  const int cores = machine_.executor().Concurrency();
  if (batches_) return InFlight{cores * kRequestsForACore};
  return Clients{cores};
}

Measurement LoadGenerator::RunTrial(const Load& load, Seconds duration) {
  Trial trial(service_, machine_, duration);
  Measurement measurement =
      std::visit([&](const auto& kind) { return Drive(trial, kind, batches_); }, load);
  measurement.load = load;
  return measurement;
}

}  // namespace tenon
