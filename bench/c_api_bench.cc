// What the C API adds to a call. The model takes one row of floats, and should be small.
//
//   c_api_bench MODEL.tnb --benchmark_repetitions=9 --benchmark_enable_random_interleaving
#include <iostream>
#include <random>
#include <vector>

#include "bench/support/models.h"
#include "benchmark/benchmark.h"
#include "tenon/c_api.h"
#include "tenon/model.h"

namespace tenon {
namespace {

// Both sides describe the input anew for each call, and read the first output.
void CallCxx(benchmark::State& state, const Model& model, const Tensor& input) {
  const Signature& signature = *model.FindSignature().value();
  std::vector<Tensor> outputs;
  for ([[maybe_unused]] auto _ : state) {
    const Tensor borrowed = Tensor::Borrow(input.dtype(), input.shape(), input.data());
    if (!model.Run(signature, {&borrowed, 1}, outputs).ok()) return state.SkipWithError("failed");
    benchmark::DoNotOptimize(outputs[0].data());
  }
}

void CallC(benchmark::State& state, const char* path, const Tensor& input) {
  tenon_model* model = nullptr;
  const tenon_signature* signature = nullptr;
  tenon_outputs* outputs = nullptr;
  tenon_status* status = tenon_model_load(path, nullptr, &model);
  if (status == nullptr) status = tenon_model_find_signature(model, nullptr, &signature);
  if (status == nullptr) status = tenon_outputs_create(&outputs);
  const size_t num_bytes = input.num_bytes();
  for ([[maybe_unused]] auto _ : state) {
    const tenon_tensor borrowed = {static_cast<int32_t>(input.dtype()), input.rank(),
                                   input.shape().begin(), input.data(), num_bytes};
    tenon_tensor output;
    if (status == nullptr)
      status = tenon_model_run(model, signature, &borrowed, 1, nullptr, outputs);
    if (status == nullptr) status = tenon_outputs_get(outputs, 0, &output);
    benchmark::DoNotOptimize(output);
  }
  if (status != nullptr) state.SkipWithError(tenon_status_message(status));
  tenon_status_free(status);
  tenon_outputs_free(outputs);
  tenon_model_free(model);
}

absl::Status Measure(const char* path) {
  TENON_ASSIGN_OR_RETURN(const Model model, Model::Load(path));
  TENON_ASSIGN_OR_RETURN(const Signature* signature, model.FindSignature());
  if (signature->inputs.size() != 1) return InvalidArgument("the model must have one input");
  std::minstd_rand random;
  const Tensor input = RandomInputs(*signature, 1, random)[0];
  benchmark::RegisterBenchmark("C++", CallCxx, model, input);
  benchmark::RegisterBenchmark("C", CallC, path, input);
  benchmark::RunSpecifiedBenchmarks();
  return absl::OkStatus();
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const absl::Status status =
      argc == 2 ? tenon::Measure(argv[1]) : tenon::InvalidArgument("usage: c_api_bench MODEL.tnb");
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
