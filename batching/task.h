// What the scheduler queues, and what it makes of it.
#ifndef TENON_BATCHING_TASK_H_
#define TENON_BATCHING_TASK_H_

#include <cstdint>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "batching/policy.h"
#include "runtime/system/clock.h"
#include "tenon/batching.h"
#include "tenon/object.h"

namespace tenon::batching {

// A request, as far as scheduling goes.
class Task : public Object {
 public:
  // Asked only of waiting tasks with the same `kind`.
  virtual bool CanJoin(const Task& other) const = 0;

  // The scheduler has no threads: a task that waits lends it the executor of its own request. This
  // has the contract of AsyncContext::CallAt.
  virtual void CallAt(Instant time, absl::AnyInvocable<void()> work) = 0;

  int64_t rows = 0;
  uint64_t kind = 0;  // A hash: tasks that can join have the same.
  Priority priority = Priority::kNormal;
  bool needs_padding = true;
  bool has_own_thread = false;  // Its CallAt does not depend on a shared executor.
  // It comes from inside a running batch, which may hold the very place that it would wait for.
  bool is_nested = false;
};

// Consecutive rows of a task.
struct Piece {
  Ref<Task> task;
  int64_t first_row = 0;
  int64_t rows = 0;
  Instant arrived;
};

struct Batch {
  // If it throws, `piece` is as it was.
  void Add(Piece&& piece) {
    pieces.push_back(std::move(piece));
    rows += pieces.back().rows;
  }

  std::vector<Piece> pieces;
  int64_t rows = 0;
  const std::vector<int64_t>* allowed_sizes = nullptr;  // To pad to, unless null.
};

inline int64_t PaddedRows(const Batch& batch) {
  return batch.allowed_sizes == nullptr ? batch.rows : RoundUpTo(*batch.allowed_sizes, batch.rows);
}

}  // namespace tenon::batching

#endif  // TENON_BATCHING_TASK_H_
