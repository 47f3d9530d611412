// What batching itself costs, around a function that does next to nothing.
#include <algorithm>
#include <future>
#include <vector>

#include "batching/scheduler.h"
#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tenon/model.h"

namespace tenon {
namespace {

using Answer = absl::StatusOr<std::vector<Tensor>>;

constexpr int64_t kBatch = 64;

Model LoadNegation(const BatchingOptions& batching) {
  constexpr char kMlir[] = R"(
    func.func @main(%x: tensor<?x16xf32>) -> tensor<?x16xf32> {
      %y = "tf.BatchFunction"(%x) {f = @body, num_batch_threads = 2, max_batch_size = 64,
                                   batch_timeout_micros = 1000} : (tensor<?x16xf32>) -> tensor<?x16xf32>
      return %y : tensor<?x16xf32>
    }
    func.func private @body(%x: tensor<?x16xf32>) -> tensor<?x16xf32> {
      %y = "tf.Neg"(%x) : (tensor<?x16xf32>) -> tensor<?x16xf32>
      return %y : tensor<?x16xf32>
    })";
  return Model::LoadFromMemory(Compile(ModelSource::Text(kMlir)).value(), {.batching = batching})
      .value();
}

std::vector<Tensor> OneRow() {
  static constexpr float kRow[16] = {};
  return {Tensor::Borrow(DType::kFloat32, {1, 16}, kRow)};
}

// The scheduler alone: queueing, closing batches, statistics, and handing each batch over.
void SchedulerWork(benchmark::State& state) {
  struct Row final : batching::Task {
    explicit Row(absl::AnyInvocable<void()>& alarm) : alarm(alarm) { rows = 1; }
    bool CanJoin(const Task&) const override { return true; }
    void CallAt(Instant, absl::AnyInvocable<void()> work) override { alarm = std::move(work); }
    absl::AnyInvocable<void()>& alarm;
  };
  const auto scheduler = MakeRef<batching::Scheduler>(
      batching::Policy{
          .num_batch_threads = 1, .max_batch_size = kBatch, .batch_timeout_micros = 1000},
      1,
      [](batching::Scheduler& owner, int queue, const batching::Batch&) {
        owner.Release(queue, 0);
      },
      batching::Clock::Real());
  const int queue = scheduler->DeclareQueue({});
  absl::AnyInvocable<void()> alarm;
  while (state.KeepRunningBatch(kBatch)) {
    for (int i = 0; i < kBatch; ++i) {
      if (!scheduler->Enqueue(queue, MakeRef<Row>(alarm)).ok()) state.SkipWithError("refused");
    }
    std::exchange(alarm, nullptr)();
  }
}
BENCHMARK(SchedulerWork);

// All that a batched request costs through RunAsync: suspending, joining, cutting and resuming too.
void WholeRequest(benchmark::State& state) {
  const Model model = LoadNegation({.overrides = {{"batch_timeout_micros", int64_t{1'000'000}}}});
  int64_t answered = 0;
  while (state.KeepRunningBatch(kBatch)) {
    for (int i = 0; i < kBatch; ++i) {
      model.RunAsync(model.signatures()[0], OneRow(),
                     [&](const Answer& answer) { answered += answer.ok(); });
    }
  }
  if (answered != static_cast<int64_t>(state.iterations())) state.SkipWithError("a batch was left");
}
BENCHMARK(WholeRequest);

// How long after its 1 ms timeout a lone request's function starts.
void LoneRequestLateness(benchmark::State& state) {
  const bool blocks = state.range(0) != 0;
  const Model model = LoadNegation({});
  std::vector<double> late_micros;
  for (auto _ : state) {
    Profile profile;
    std::promise<bool> succeeded;
    const int64_t sent = NowNanos();
    if (blocks) {
      succeeded.set_value(model.Run(model.signatures()[0], OneRow(), {.profile = &profile}).ok());
    } else {
      model.RunAsync(model.signatures()[0], OneRow(),
                     [&](const Answer& answer) { succeeded.set_value(answer.ok()); },
                     {.profile = &profile});
    }
    if (!succeeded.get_future().get()) return state.SkipWithError("the request failed");
    late_micros.push_back(static_cast<double>(profile.events.at(0).start_nanos - sent) / 1000 -
                          1000);
  }
  std::ranges::sort(late_micros);
  state.counters["p50_us"] = late_micros[late_micros.size() / 2];
  state.counters["p99_us"] = late_micros[late_micros.size() * 99 / 100];
}
BENCHMARK(LoneRequestLateness)->ArgName("blocking")->Arg(1)->Arg(0)->UseRealTime();

void LoneRequest(benchmark::State& state, const BatchingOptions& batching) {
  const Model model = LoadNegation(batching);
  const std::vector<Tensor> inputs = OneRow();
  std::vector<Tensor> outputs;
  for (auto _ : state) {
    if (!model.Run(model.signatures()[0], inputs, outputs).ok()) state.SkipWithError("it failed");
  }
}
BENCHMARK_CAPTURE(LoneRequest, batching_off, BatchingOptions{.enabled = false});
BENCHMARK_CAPTURE(LoneRequest, eager,
                  BatchingOptions{.overrides = {{"num_batch_threads", int64_t{0}}}});

}  // namespace
}  // namespace tenon
