// Loading and running compiled models. docs/api.md is the guide.
#ifndef TENON_MODEL_H_
#define TENON_MODEL_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/time/time.h"
#include "tenon/batching.h"
#include "tenon/builtin_ops.h"
#include "tenon/cancellation.h"
#include "tenon/executor.h"
#include "tenon/profile.h"
#include "tenon/signature.h"
#include "tenon/tensor.h"

namespace tenon {

class LoadedModel;

// Makes a signature that gives only some outputs of another, and skips the work that only the rest
// need.
struct OutputSelection {
  std::string signature;  // Empty means the default one.
  std::vector<std::string> outputs;
  std::string name;  // Of the new signature. Empty means that it replaces the old one.
};

struct WarmUpRequest {
  std::string signature;       // Empty means the default one.
  std::vector<Tensor> inputs;  // None means their defaults, else zeros with 1 for unknown sizes.
};

struct LoadOptions {
  // The most threads that work on one request, its caller included. With 1, a blocking call starts
  // no thread. 0 means the executor's concurrency.
  int threads = 0;

  // Null means DefaultExecutor(). It must outlive the model and its requests.
  Executor* executor = nullptr;

  // The most bytes for weights, variables and the tensors of all requests together. 0 means
  // seven eighths of the machine's memory, or of the cgroup's limit if that is lower.
  size_t memory_limit = 0;

  // The most bytes that one request, or one batch, may add at once. 0 means half of the machine's
  // or the cgroup's memory that the loaded model leaves.
  size_t request_memory_limit = 0;

  // How deep calls, branches and loops may nest. Their frames count against the memory limits.
  size_t max_call_depth = 100'000;

  // How long the model's initializers may run in all, at load and for each new instance. Each
  // warm-up has as long again.
  absl::Duration initializer_timeout = absl::Minutes(2);

  // The most calls of RunAsync that may wait for the executor to start them. More are kUnavailable.
  int max_queued_requests = 1 << 16;

  BatchingOptions batching;

  // Load maps the file instead of copying it, so processes share one copy of the weights, which
  // does not count against `memory_limit`. The file must then not be written or cut while the model
  // is loaded. Replace it by renaming, as the compiler does.
  bool map_file = false;

  std::vector<OutputSelection> selections;

  // Requests that loading runs until their plans and memory are ready, on an instance of their own,
  // so they change no variable. A failure fails the load. They may start threads.
  std::vector<WarmUpRequest> warm_up;
};

struct RunOptions {
  // These are checked between ops, and between the tiles of long ones.
  absl::Time deadline = absl::InfiniteFuture();
  std::optional<CancelHandle> cancel;

  Priority priority = Priority::kNormal;

  // Each BatchFunction on the way first runs a batch of every allowed size, made of copies of this
  // request's first row. Shapes get their plans on second sight, so send two such requests.
  bool warm_up = false;

  // RunAsync starts on the calling thread, which is fastest, unless this is set.
  bool start_on_executor = false;

  // If set, the request adds to it the time of each node. One request at a time may use it.
  Profile* profile = nullptr;

  // Fails the request at the first node that makes a NaN or an infinity. It is slow.
  bool check_numerics = false;
};

// A compiled program and its weights, ready to serve.
//
// Thread-safe. Copies are cheap and share everything, variables too. The model stays loaded until
// the last copy is gone and the last RunAsync has finished.
class Model {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<std::vector<Tensor>>)>;

  // Reads and verifies a .tnb and runs its initializers, starting no threads. By default the file
  // is copied, so it may be overwritten afterwards. A damaged file is kDataLoss; missing ops are
  // one kUnimplemented that lists them all.
  static absl::StatusOr<Model> Load(const std::string& path, const LoadOptions& options = {},
                                    const OpRegistry& ops = BuiltinOps());
  static absl::StatusOr<Model> LoadFromMemory(std::string_view bytes,
                                              const LoadOptions& options = {},
                                              const OpRegistry& ops = BuiltinOps());

  std::span<const Signature> signatures() const;

  // With no name: "serving_default", else "main", else the only one. kNotFound lists the choices.
  absl::StatusOr<const Signature*> FindSignature(std::string_view name = {}) const;

  // Runs `signature` on `inputs`, given in its order and borrowed until the call returns. The
  // outputs belong to the caller alone.
  absl::StatusOr<std::vector<Tensor>> Run(const Signature& signature,
                                          std::span<const Tensor> inputs,
                                          const RunOptions& options = {}) const;

  // The same, but it reuses the memory of the tensors in `outputs`, where they have the right size
  // and no copies. `inputs` may be among them. After an error, `outputs` is empty.
  absl::Status Run(const Signature& signature, std::span<const Tensor> inputs,
                   std::vector<Tensor>& outputs, const RunOptions& options = {}) const;

  // Calls `done` exactly once, maybe before returning and maybe on another thread, and only when
  // nothing can touch the inputs any more. It should be brief, and must not throw.
  void RunAsync(const Signature& signature, std::vector<Tensor> inputs, Callback done,
                const RunOptions& options = {}) const;

  // A model with variables, mutable tables, random streams and batch queues of its own, as a
  // new load would make them. It shares all else: the weights, the plans, the memory limit and the
  // Signature objects. Either may outlive the other.
  absl::StatusOr<Model> NewInstance() const;

  // Puts this instance's state back as a new load would make it. A request that runs meanwhile may
  // see some variables before and some after. After an error, nothing has changed.
  absl::Status Reset() const;

  // What counts against LoadOptions::memory_limit now, for all instances together.
  size_t memory_in_use() const;

  // One entry for each batch queue.
  std::vector<BatchStats> batch_stats() const;

  // From now on no request waits for its batch to fill, so all are answered promptly. It does not
  // block, and destroying the last copy does the same.
  void Shutdown() const;

 private:
  friend class ModelLoader;

  explicit Model(const std::shared_ptr<const LoadedModel>& loaded);

  std::shared_ptr<const LoadedModel> loaded_;
};

}  // namespace tenon

#endif  // TENON_MODEL_H_
