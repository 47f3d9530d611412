// Sharing a request among threads by its rows.
#ifndef TENON_RUNTIME_ROW_SPLITTER_H_
#define TENON_RUNTIME_ROW_SPLITTER_H_

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/engine.h"
#include "tenon/signature.h"

namespace tenon {

// Where each row of the outputs depends only on that row of the inputs, each thread can run the
// whole function on some of the rows. Threads then meet once, not at every large op; small ops are
// shared too; and no value moves between caches. A row's bits are the same either way.
//
// Thread-safe. It splits one request at a time, since several at once keep the cores busy anyway.
class RowSplitter {
 public:
  // Runs the function, with no help from other threads if `alone`.
  using Function = absl::FunctionRef<absl::Status(std::span<const Tensor> inputs,
                                                  std::vector<Tensor>& outputs, bool alone)>;

  // A thread with fewer rows would spend its time reading weights.
  static constexpr int64_t kMinRows = 4;

  // `weight_bytes` counts all the model's constants.
  explicit RowSplitter(size_t weight_bytes) : weight_bytes_(weight_bytes) {}

  // Whether the signature's tensors can be cut and joined.
  static bool Suits(const Signature& signature);

  // Whether Run is worth calling.
  static bool HasManyRows(std::span<const Tensor> inputs) {
    return inputs[0].shape()[0] >= 2 * kMinRows;
  }

  // Has the effect of one call to `function`, which must have no side effects.
  absl::Status Run(const Engine& engine, Function function, std::span<const Tensor> inputs,
                   std::vector<Tensor>& outputs);

 private:
  // Kept from call to call, so that a repeated request allocates nothing.
  struct alignas(64) Part {
    std::vector<Tensor> inputs;
    std::vector<Tensor> outputs;
    int64_t rows = 0;  // In `outputs`, which may hold those of the next parts too.
  };

  int CountParts(int64_t rows, int threads) const;
  static bool RunPart(Function function, std::span<const Tensor> inputs, int64_t first,
                      int64_t rows, Part& part);
  bool Join(int64_t rows, std::vector<Tensor>& outputs, Allocator* allocator) const;

  const size_t weight_bytes_;
  std::atomic<bool> busy_ = false;  // Guards the rest.
  double nanos_per_row_ = 0;        // On one thread, as last measured.
  std::vector<Part> parts_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_ROW_SPLITTER_H_
