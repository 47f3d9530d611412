// Forming batches out of requests that can run together.
#ifndef TENON_BATCHING_GROUP_H_
#define TENON_BATCHING_GROUP_H_

#include <list>

#include "batching/policy.h"
#include "batching/task.h"

namespace tenon::batching {

// All of TensorFlow's rules for closing, splitting, trimming and topping up batches. It is told
// the time, and is not thread-safe. A group exists only while something waits in it.
class Group {
 public:
  explicit Group(const Policy& policy) : policy_(policy) {}

  bool empty() const { return batches_.empty() && low_.empty(); }
  bool has_normal_tasks() const { return !batches_.empty(); }
  int64_t low_rows() const { return low_rows_; }

  // A member of the next batch.
  Task& oldest() const {
    return *(batches_.empty() ? low_.front() : batches_.front().pieces.front()).task;
  }
  // The same, but one with a thread of its own if there is any.
  Task& BestSponsor() const;
  // Whether `task` is the last that joined the next batch.
  bool EndsNextBatch(const Task& task) const;

  // Whether max_enqueued_batches leaves room for a normal task of that size.
  bool HasRoomFor(int64_t rows) const;

  void Add(const Ref<Task>& task, Instant now);
  void AddLow(const Ref<Task>& task, Instant now);

  // Gives the rows that were still waiting.
  int64_t Remove(const Task& task);

  // When the next batch may start: Instant::min() if it is full or closed. While `normal_waits`
  // anywhere in the queue, a batch of only low tasks never may.
  Instant ReadyAt(bool normal_waits) const;

  // If it throws, every task is still waiting.
  Batch Take(Instant now);

 private:
  struct Waiting : Batch {
    Instant opened;
    bool closed = false;
  };

  int64_t OpenRoom() const;
  bool merges() const { return policy_.mixed_priority_policy == MixedPriority::kMerge; }
  void TrimDown(Instant now);
  void ReserveForTopUp(Batch& batch) const;
  void TopUp(Batch& batch, int64_t most_rows);

  const Policy& policy_;
  std::list<Waiting> batches_;  // Only the last can be open.
  std::list<Piece> low_;
  int64_t low_rows_ = 0;
};

}  // namespace tenon::batching

#endif  // TENON_BATCHING_GROUP_H_
