// What the copies of a Model share.
#ifndef TENON_RUNTIME_LOADED_MODEL_H_
#define TENON_RUNTIME_LOADED_MODEL_H_

#include <atomic>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "runtime/bytecode/program.h"
#include "runtime/engine.h"
#include "runtime/row_splitter.h"
#include "tenon/model.h"

namespace tenon {

// An engine with signatures: it checks what the host passes, and starts requests.
class LoadedModel : public Engine {
 public:
  using Pointer = std::shared_ptr<const LoadedModel>;

  // `program` must be verified.
  static absl::StatusOr<Pointer> Create(const Program& program, const LoadOptions& options,
                                        const OpRegistry& ops, Allocator::Owner allocator);
  absl::StatusOr<Pointer> NewInstance() const;

  std::span<const Signature> signatures() const { return entries_->signatures; }

  absl::Status Run(const Signature& signature, std::span<const Tensor> inputs,
                   std::vector<Tensor>& outputs, const RunOptions& options) const;
  void RunAsync(const Signature& signature, std::vector<Tensor> inputs, Model::Callback done,
                const RunOptions& options) const;

 private:
  // The ways into the program, which instances share.
  struct Entries {
    std::vector<Signature> signatures;
    std::vector<const LinkedFunction*> functions;
    std::vector<std::unique_ptr<RowSplitter>> splitters;  // Null where rows must stay together.
    std::vector<std::pair<std::string, const LinkedFunction*>> initializers;
    absl::Duration initializer_timeout;
    ResourceTable blank_resources;  // No request ever uses them.
    std::atomic<int> requests = 0;  // Counted only up to the second.
    int max_queued = 0;
    alignas(64) std::atomic<int> queued = 0;
  };

  absl::Status Initialize() const;
  absl::StatusOr<const LinkedFunction*> Admit(const Signature& signature,
                                              std::span<const Tensor> inputs) const;
  void NoteRequest() const;
  absl::Status RunFunction(const LinkedFunction& function, std::span<const Tensor> inputs,
                           std::vector<Tensor>& outputs, const RunOptions& options,
                           bool alone = false) const;
  absl::Status RunAdmitted(const Signature& signature, const LinkedFunction& function,
                           std::span<const Tensor> inputs, std::vector<Tensor>& outputs,
                           const RunOptions& options) const;
  void StartOnExecutor(const Signature& signature, std::vector<Tensor> inputs, Model::Callback done,
                       const RunOptions& options) const;
  void StartHere(const Signature& signature, std::vector<Tensor> inputs, Model::Callback done,
                 const RunOptions& options, bool was_queued) const;

  std::shared_ptr<Entries> entries_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_LOADED_MODEL_H_
