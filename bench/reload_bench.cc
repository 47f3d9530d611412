// What reloading a large model does to a small one that serves on another core. The two conditions
// take turns, so that the machine's drift falls on both.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <filesystem>
#include <random>
#include <thread>
#include <vector>

#include "bench/support/models.h"
#include "benchmark/benchmark.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/system/replace_file.h"

namespace tenon {
namespace {

using Clock = std::chrono::steady_clock;

absl::Status WriteLargeModel(const std::string& path) {
  Program program;
  TENON_ASSIGN_OR_RETURN(Tensor weights, Tensor::Allocate(DType::kFloat32, {25'000'000}));
  std::ranges::fill(weights.mutable_values<float>(), 1.f);
  program.constants.push_back(std::move(weights));
  return ReplaceFile(path, [&](auto write) { return WriteProgram(program, write); });
}

double P99(std::vector<double>& values) {
  const auto at = values.begin() + std::ssize(values) * 99 / 100;
  std::ranges::nth_element(values, at);
  return *at;
}

void ServeBesideReloads(benchmark::State& state, bool map_file) {
  const std::string path = std::filesystem::temp_directory_path() / Cat("reload", getpid(), ".tnb");
  const absl::StatusOr<Model> small = LoadModel(Ranker, {.threads = 1});
  const absl::Status status = small.ok() ? WriteLargeModel(path) : small.status();
  if (!status.ok()) return state.SkipWithError(status.ToString().c_str());
  const Signature& signature = small->signatures().front();
  std::minstd_rand random(1);
  const std::vector<Tensor> inputs = RandomInputs(signature, 1, random);
  std::vector<Tensor> outputs;
  std::atomic<bool> failed = false;
  const auto serve = [&](std::vector<double>& micros) {
    const Clock::time_point end = Clock::now() + std::chrono::milliseconds(250);
    for (Clock::time_point last = Clock::now(); last < end;) {
      if (!small->Run(signature, inputs, outputs).ok()) failed = true;
      const Clock::time_point start = std::exchange(last, Clock::now());
      micros.push_back(std::chrono::duration<double, std::micro>(last - start).count());
    }
  };

  std::vector<double> alone;
  std::vector<double> beside;
  int reloads = 0;
  for ([[maybe_unused]] auto trip : state) {
    serve(alone);
    const std::jthread reloader([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++reloads) {
        if (!Model::Load(path, {.map_file = map_file}).ok()) failed = true;
      }
    });
    serve(beside);
  }
  std::filesystem::remove(path);
  if (failed) return state.SkipWithError("a load or a request failed");
  state.counters = {{"p99_alone_us", P99(alone)},
                    {"p99_beside_us", P99(beside)},
                    {"reloads", static_cast<double>(reloads)}};
}
BENCHMARK_CAPTURE(ServeBesideReloads, copied, false)->Iterations(8);
BENCHMARK_CAPTURE(ServeBesideReloads, mapped, true)->Iterations(8);

}  // namespace
}  // namespace tenon
