// Serving an MLP one row a request, by load and batching policy, with `tenon bench`'s load
// generator. Batches have up to 64 rows. Time is a request's mean latency, and `cpu_us` the
// process's CPU time for each.
#include <random>
#include <vector>

#include "bench/support/models.h"
#include "benchmark/benchmark.h"
#include "tools/tenon/bench/load_generator.h"
#include "tools/tenon/bench/model_service.h"

namespace tenon {
namespace {

void Serve(benchmark::State& state, const BatchingOptions& batching, const Load& load) {
  const absl::StatusOr<Model> model = LoadModel(Mlp, {.batching = batching});
  if (!model.ok()) return state.SkipWithError(model.status().ToString().c_str());
  const Signature& signature = model->signatures().front();
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::vector<Tensor>> requests(16);
  for (std::vector<Tensor>& request : requests) request = RandomInputs(signature, 1, random);

  ModelService service(*model, signature, requests);
  Machine machine;
  LoadGenerator generator(service, machine, Seconds(0.5));
  for ([[maybe_unused]] auto trip : state) {
    const Measurement result = generator.Measure(load);
    if (result.failures > 0) return state.SkipWithError(result.first_failure.ToString().c_str());
    state.SetIterationTime(Seconds(result.latencies->mean).count());
    state.counters = {{"qps", result.qps()},
                      {"p50_us", result.latencies->p50.count()},
                      {"p99_us", result.latencies->p99.count()},
                      {"cpu_us", Microseconds(result.cpu).count() / result.requests},
                      {"batch", result.batches.empty() ? 1 : result.batches[0].batch_rows.Mean()}};
  }
}

void RegisterAll() {
  const std::pair<const char*, BatchingOptions> policies[] = {
      {"unbatched", {}},
      {"eager", {.signatures = {"main"}}},
      {"wait_1ms",
       {.overrides = {{"num_batch_threads", int64_t{DefaultExecutor().Concurrency()}},
                      {"batch_timeout_micros", int64_t{1000}}},
        .signatures = {"main"}}}};
  const std::pair<const char*, Load> loads[] = {
      {"clients:1", Clients{1}},       {"clients:8", Clients{8}}, {"clients:128", Clients{128}},
      {"inflight:128", InFlight{128}}, {"rate:100", Rate{100}},   {"rate:10000", Rate{10000}}};
  for (const auto& [load_name, load] : loads) {
    for (const auto& [policy_name, policy] : policies) {
      benchmark::RegisterBenchmark(Cat("Serve/", load_name, '/', policy_name).c_str(), Serve,
                                   policy, load)
          ->Iterations(1)
          ->UseManualTime()
          ->Unit(benchmark::kMicrosecond);
    }
  }
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  tenon::RegisterAll();
  benchmark::RunSpecifiedBenchmarks();
}
