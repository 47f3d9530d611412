// Whole models, from one client on the default threads. Each call has other inputs than the last,
// since branch predictors would learn which activations are zero.
#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "bench/support/models.h"
#include "benchmark/benchmark.h"

namespace tenon {
namespace {

// One request for each of `sizes`, in turn.
void Measure(benchmark::State& state, std::string (*source)(), const std::vector<int64_t>& sizes,
             benchmark::IterationCount calls_at_once) {
  const absl::StatusOr<Model> model = LoadModel(source);
  if (!model.ok()) return state.SkipWithError(model.status().ToString().c_str());
  const Signature& signature = model->signatures().front();
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<std::vector<Tensor>> requests;
  requests.reserve(sizes.size());
  for (int64_t rows : sizes) requests.push_back(RandomInputs(signature, rows, random));

  std::vector<Tensor> outputs;
  absl::Status status;
  size_t next = 0;
  const auto call = [&](size_t times) {
    for (size_t i = 0; i < times; ++i) {
      status.Update(model->Run(signature, requests[next], outputs));
      if (++next == requests.size()) next = 0;
    }
  };
  call(requests.size());
  while (state.KeepRunningBatch(calls_at_once)) call(calls_at_once);
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  const double mean_rows = std::reduce(sizes.begin(), sizes.end(), 0.0) / sizes.size();
  state.counters["rows/s"] = {mean_rows, benchmark::Counter::kIsIterationInvariantRate};
}

void FixedBatch(benchmark::State& state, std::string (*source)()) {
  Measure(state, source, std::vector<int64_t>(16, state.range(0)), /*calls_at_once=*/1);
}

// The same requests of 1 to 64 rows, either sorted or with another size on every call.
void ChangingBatch(benchmark::State& state, std::string (*source)()) {
  constexpr int kLargest = 64;
  constexpr int kRepeats = 8;
  std::minstd_rand random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<int64_t> sizes(kLargest * kRepeats);
  do {
    for (auto round = sizes.begin(); round != sizes.end(); round += kLargest) {
      std::iota(round, round + kLargest, 1);
      std::shuffle(round, round + kLargest, random);
    }
  } while (std::ranges::adjacent_find(sizes) != sizes.end());
  if (state.range(0) == 1) std::ranges::sort(sizes);
  Measure(state, source, sizes, std::ssize(sizes));
}

void InMicroseconds(benchmark::internal::Benchmark* run) {
  run->UseRealTime()->Unit(benchmark::kMicrosecond);
}
void Rows(benchmark::internal::Benchmark* run) {
  run->ArgName("rows")->Arg(1)->Arg(32)->Apply(InMicroseconds);
}
void Orders(benchmark::internal::Benchmark* run) {
  run->ArgName("sorted")->Arg(1)->Arg(0)->Apply(InMicroseconds);
}

BENCHMARK_CAPTURE(FixedBatch, mlp, Mlp)->Apply(Rows);
BENCHMARK_CAPTURE(FixedBatch, ranker, Ranker)->Apply(Rows);
BENCHMARK_CAPTURE(FixedBatch, lstm, Lstm)->Apply(Rows);
BENCHMARK_CAPTURE(FixedBatch, transformer, TransformerBlock)->Apply(Rows);
BENCHMARK_CAPTURE(FixedBatch, conv_net, ConvNet)->Apply(Rows);

BENCHMARK_CAPTURE(ChangingBatch, mlp, Mlp)->Apply(Orders);
BENCHMARK_CAPTURE(ChangingBatch, ranker, Ranker)->Apply(Orders);
BENCHMARK_CAPTURE(ChangingBatch, lstm, Lstm)->Apply(Orders);

}  // namespace
}  // namespace tenon
