// What the copies of a Model share.
#ifndef TENON_RUNTIME_LOADED_MODEL_H_
#define TENON_RUNTIME_LOADED_MODEL_H_

#include <atomic>
#include <span>
#include <vector>

#include "runtime/engine.h"
#include "runtime/program.h"
#include "runtime/row_splitter.h"
#include "tenon/model.h"

namespace tenon {

// An engine with signatures: it checks what the host passes, and starts requests.
class LoadedModel : public Engine {
 public:
  // `program` must be verified.
  static absl::StatusOr<std::shared_ptr<const LoadedModel>> Create(const Program& program,
                                                                   const LoadOptions& options,
                                                                   const OpRegistry& ops,
                                                                   Allocator::Owner allocator);

  std::span<const Signature> signatures() const { return signatures_; }

  absl::Status Run(const Signature& signature, std::span<const Tensor> inputs,
                   std::vector<Tensor>& outputs, const RunOptions& options) const;
  void RunAsync(const Signature& signature, std::vector<Tensor> inputs, Model::Callback done,
                const RunOptions& options) const;

 private:
  absl::StatusOr<const LinkedFunction*> Admit(const Signature& signature,
                                              std::span<const Tensor> inputs) const;
  void NoteRequest() const;
  absl::Status RunFunction(const LinkedFunction& function, std::span<const Tensor> inputs,
                           std::vector<Tensor>& outputs, const RunOptions& options,
                           bool alone = false) const;
  absl::Status RunByRows(RowSplitter& splitter, const LinkedFunction& function,
                         std::span<const Tensor> inputs, std::vector<Tensor>& outputs,
                         const RunOptions& options) const;
  void StartHere(const Signature& signature, std::vector<Tensor> inputs, Model::Callback done,
                 const RunOptions& options, bool was_queued) const;

  mutable std::atomic<int> requests_ = 0;  // Counted only up to the second.
  std::vector<Signature> signatures_;
  std::vector<const LinkedFunction*> entry_functions_;
  std::vector<std::unique_ptr<RowSplitter>> splitters_;  // Null where rows must stay together.
};

}  // namespace tenon

#endif  // TENON_RUNTIME_LOADED_MODEL_H_
