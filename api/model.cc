#include "tenon/model.h"

#include <algorithm>
#include <functional>
#include <iterator>

#include "api/find_signature.h"
#include "batching/scheduler.h"
#include "runtime/catch_exceptions.h"
#include "runtime/loaded_model.h"

namespace tenon {
namespace {

void ForEachScheduler(const LoadedModel& model,
                      absl::FunctionRef<void(batching::Scheduler&)> visit) {
  for (const Tensor& resource : model.resources.handles()) {
    if (auto* scheduler = resource.object<batching::Scheduler>()) visit(*scheduler);
  }
}

void ShutDown(const LoadedModel& model) {
  ForEachScheduler(model, std::mem_fn(&batching::Scheduler::Shutdown));
}

}  // namespace

// Copies are counted apart from the pointers that running requests hold.
Model::Model(const std::shared_ptr<const LoadedModel>& loaded)
    : loaded_(loaded.get(), [owner = loaded](const LoadedModel*) mutable {
        ShutDown(*std::exchange(owner, nullptr));
      }) {}

std::span<const Signature> Model::signatures() const { return loaded_->signatures(); }

absl::StatusOr<const Signature*> Model::FindSignature(std::string_view name) const {
  return CatchExceptions([&] { return FindSignatureIn(signatures(), name); });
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

absl::StatusOr<Model> Model::NewInstance() const {
  return CatchExceptions([&]() -> absl::StatusOr<Model> {
    TENON_ASSIGN_OR_RETURN(const LoadedModel::Pointer instance, loaded_->NewInstance());
    return Model(instance);
  });
}

absl::Status Model::Reset() const {
  return CatchExceptions([&] {
    TENON_ASSIGN_OR_RETURN(const LoadedModel::Pointer fresh, loaded_->NewInstance());
    loaded_->resources.TakeState(fresh->resources);
    return absl::OkStatus();
  });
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
