// The same blocks in StableHLO and in the tf dialect, on one thread. The two take turns, so that
// the counter `ratio` holds on a busy machine too.
#include <chrono>
#include <random>
#include <vector>

#include "bench/support/models.h"
#include "benchmark/benchmark.h"
#include "tenon/compiler.h"
#include "tests/support/twin_models.h"

namespace tenon {
namespace {

absl::StatusOr<Model> Load(const std::string& source) {
  TENON_ASSIGN_OR_RETURN(const std::string bytes, Compile(ModelSource::Text(source)));
  return Model::LoadFromMemory(bytes, {.threads = 1});
}

void StableHloAgainstTf(benchmark::State& state, const TwinModel& twins) {
  constexpr int kCallsPerTurn = 20;
  const absl::StatusOr<Model> models[] = {Load(twins.Source(twins.stablehlo)),
                                          Load(twins.Source(twins.tf))};
  absl::Status status = models[0].status();
  status.Update(models[1].status());
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  const std::vector<Tensor> inputs = RandomInputs(models[0]->signatures().front(), 1, random);
  std::vector<Tensor> outputs;
  std::chrono::duration<double, std::micro> times[2] = {};
  while (state.KeepRunningBatch(kCallsPerTurn)) {
    for (const int side : {0, 1}) {
      const Model& model = *models[side];
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kCallsPerTurn; ++i) {
        status.Update(model.Run(model.signatures().front(), inputs, outputs));
      }
      times[side] += std::chrono::steady_clock::now() - start;
    }
  }
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  state.counters["stablehlo_us"] = {times[0].count(), benchmark::Counter::kAvgIterations};
  state.counters["tf_us"] = {times[1].count(), benchmark::Counter::kAvgIterations};
  state.counters["ratio"] = times[0] / times[1];
}

BENCHMARK_CAPTURE(StableHloAgainstTf, mlp, kTwinMlp)->UseRealTime();
BENCHMARK_CAPTURE(StableHloAgainstTf, convolutions, kTwinConvolutions)->UseRealTime();
BENCHMARK_CAPTURE(StableHloAgainstTf, attention, kTwinAttention)->UseRealTime();

}  // namespace
}  // namespace tenon
