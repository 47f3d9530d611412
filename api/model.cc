#include "tenon/model.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "absl/strings/str_join.h"
#include "batching/host_options.h"
#include "batching/scheduler.h"
#include "runtime/catch_exceptions.h"
#include "runtime/loaded_model.h"
#include "runtime/machine.h"
#include "runtime/program_file.h"

namespace tenon {
namespace {

void ForEachScheduler(const LoadedModel& model,
                      absl::FunctionRef<void(batching::Scheduler&)> visit) {
  for (const Tensor& resource : model.program.resources.handles()) {
    if (auto* scheduler = resource.object<batching::Scheduler>()) visit(*scheduler);
  }
}

void ShutDown(const LoadedModel& model) {
  ForEachScheduler(model, std::mem_fn(&batching::Scheduler::Shutdown));
}

// The pointer that it gives is counted apart from those that running requests hold.
absl::StatusOr<std::shared_ptr<const LoadedModel>> LoadWith(
    absl::FunctionRef<absl::StatusOr<ProgramFile>(Allocator*)> read, const LoadOptions& options,
    const OpRegistry& ops) {
  return CatchExceptions([&]() -> absl::StatusOr<std::shared_ptr<const LoadedModel>> {
    Allocator::Owner allocator =
        Allocator::Create(options.memory_limit > 0 ? options.memory_limit : AvailableMemory());
    TENON_ASSIGN_OR_RETURN(ProgramFile file, read(allocator.get()));
    TENON_RETURN_IF_ERROR(batching::ApplyHostOptions(options.batching, ops, file.program));
    TENON_ASSIGN_OR_RETURN(std::shared_ptr<const LoadedModel> model,
                           LoadedModel::Create(file.program, options, ops, std::move(allocator)));
    return std::shared_ptr<const LoadedModel>(model.get(), [model](const LoadedModel*) mutable {
      ShutDown(*std::exchange(model, nullptr));
    });
  });
}

}  // namespace

absl::StatusOr<Model> Model::Load(const std::string& path, const LoadOptions& options,
                                  const OpRegistry& ops) {
  const auto read = [&](Allocator* allocator) { return ReadProgramFile(path, allocator); };
  TENON_ASSIGN_OR_RETURN(auto loaded, LoadWith(read, options, ops));
  return Model(std::move(loaded));
}

absl::StatusOr<Model> Model::LoadFromMemory(std::string_view bytes, const LoadOptions& options,
                                            const OpRegistry& ops) {
  const auto read = [&](Allocator* allocator) { return ReadProgram(bytes, allocator); };
  TENON_ASSIGN_OR_RETURN(auto loaded, LoadWith(read, options, ops));
  return Model(std::move(loaded));
}

std::span<const Signature> Model::signatures() const { return loaded_->signatures(); }

absl::StatusOr<const Signature*> Model::FindSignature(std::string_view name) const {
  const std::span<const Signature> all = signatures();
  for (std::string_view wanted :
       {name.empty() ? "serving_default" : name, name.empty() ? "main" : name}) {
    const auto found = std::ranges::find(all, wanted, &Signature::name);
    if (found != all.end()) return &*found;
  }
  if (name.empty() && all.size() == 1) return all.data();
  if (all.empty()) return NotFound("the model has no public function");
  const std::string choices =
      absl::StrJoin(all, ", ", [](std::string* out, const Signature& s) { *out += s.name; });
  if (name.empty()) return NotFound("the model has no default function; choose one of ", choices);
  return NotFound("the model has no function \"", name, "\"; it has ", choices);
}

absl::StatusOr<std::vector<Tensor>> Model::Run(const Signature& signature,
                                               std::span<const Tensor> inputs,
                                               const RunOptions& options) const {
  std::vector<Tensor> outputs;
  TENON_RETURN_IF_ERROR(Run(signature, inputs, outputs, options));
  return outputs;
}

absl::Status Model::Run(const Signature& signature, std::span<const Tensor> inputs,
                        std::vector<Tensor>& outputs, const RunOptions& options) const {
  return loaded_->Run(signature, inputs, outputs, options);
}

void Model::RunAsync(const Signature& signature, std::vector<Tensor> inputs, Callback done,
                     const RunOptions& options) const {
  loaded_->RunAsync(signature, std::move(inputs), std::move(done), options);
}

size_t Model::memory_in_use() const { return loaded_->allocator->bytes_in_use(); }

std::vector<BatchStats> Model::batch_stats() const {
  std::vector<BatchStats> stats;
  ForEachScheduler(*loaded_, [&](batching::Scheduler& scheduler) {
    std::ranges::move(scheduler.Stats(), std::back_inserter(stats));
  });
  return stats;
}

void Model::Shutdown() const { ShutDown(*loaded_); }

}  // namespace tenon
