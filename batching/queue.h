// One batching_queue.
#ifndef TENON_BATCHING_QUEUE_H_
#define TENON_BATCHING_QUEUE_H_

#include <list>

#include "batching/group.h"

namespace tenon::batching {

// Admits tasks, sorts them into groups that can run together, and keeps the statistics. It is told
// the time, and is not thread-safe.
class Queue {
 public:
  Queue(const Policy& policy, BatchStats names) : policy_(policy), stats_(std::move(names)) {}

  absl::Status Add(const Ref<Task>& task, Instant now);
  int64_t Remove(const Task& task);

  struct Candidate {
    Group* group = nullptr;
    Instant ready_at = kNever;
  };
  // The first group in turn that is ready; failing that, the one that will be first.
  Candidate Next(Instant now, bool only_nested);
  Batch Take(Group& group, Instant now);

  BatchStats& stats() { return stats_; }
  const BatchStats& stats() const { return stats_; }

 private:
  absl::Status CheckSize(const Task& task, bool is_low) const;
  bool HasRoomFor(const Task& task, bool is_low, const Group* group) const;

  const Policy& policy_;
  std::list<Group> groups_;  // Those that have waited longest for a turn come first.
  int64_t low_rows_ = 0;
  BatchStats stats_;
};

}  // namespace tenon::batching

#endif  // TENON_BATCHING_QUEUE_H_
