#include "tenon/model.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/catch_exceptions.h"
#include "runtime/loaded_model.h"
#include "runtime/program_file.h"

namespace tenon {
namespace {

template <typename Read>
absl::StatusOr<Model> LoadWith(const Read& read, const LoadOptions& options,
                               const OpRegistry& ops) {
  return CatchExceptions([&]() -> absl::StatusOr<Model> {
    Allocator::Owner allocator = LoadedModel::AllocatorFor(options);
    TENON_ASSIGN_OR_RETURN(const ProgramFile file, read(allocator.get()));
    return LoadedModel::Create(file.program, options, ops, std::move(allocator));
  });
}

}  // namespace

absl::StatusOr<Model> Model::Load(const std::string& path, const LoadOptions& options,
                                  const OpRegistry& ops) {
  return LoadWith([&](Allocator* memory) { return ReadProgramFile(path, memory); }, options, ops);
}

absl::StatusOr<Model> Model::LoadFromMemory(std::string_view bytes, const LoadOptions& options,
                                            const OpRegistry& ops) {
  return LoadWith([&](Allocator* memory) { return ReadProgram(bytes, memory); }, options, ops);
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

}  // namespace tenon
