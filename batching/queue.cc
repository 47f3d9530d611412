#include "batching/queue.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "tenon/status.h"

namespace tenon::batching {

absl::Status Queue::Add(const Ref<Task>& task, Instant now) {
  const bool is_low = task->priority == Priority::kLow && policy_.has_low_lane();
  TENON_RETURN_IF_ERROR(CheckSize(*task, is_low));
  auto group = std::ranges::find_if(groups_, [&](const Group& candidate) {
    const Task& member = candidate.oldest();
    return member.kind == task->kind && member.is_nested == task->is_nested &&
           task->CanJoin(member);
  });
  if (!HasRoomFor(*task, is_low, group == groups_.end() ? nullptr : &*group)) {
    ++stats_.refused;
    return Unavailable(
        "the batch queue is full; try again, or raise ", is_low ? "low_priority_" : "",
        "max_enqueued_batches from ",
        is_low ? policy_.low_priority_max_enqueued_batches : policy_.max_enqueued_batches);
  }
  if (group == groups_.end()) group = groups_.emplace(groups_.end(), policy_);
  absl::Cleanup undo = [&] {
    group->Remove(*task);
    if (group->empty()) groups_.erase(group);
  };
  if (is_low) {
    group->AddLow(task, now);
    low_rows_ += task->rows;
  } else {
    group->Add(task, now);
  }
  std::move(undo).Cancel();
  ++stats_.admitted;
  stats_.queued_rows += task->rows;
  return absl::OkStatus();
}

// Refuses what no retry could get in.
absl::Status Queue::CheckSize(const Task& task, bool is_low) const {
  const auto too_large = [&](absl::StatusCode code, const char* setting, int64_t value) {
    return absl::Status(code,
                        Cat("the request has ", task.rows, " rows, but ", setting, " is ", value));
  };
  if (is_low && task.rows > policy_.largest_low_batch()) {
    return too_large(absl::StatusCode::kUnavailable,
                     policy_.low_priority_allowed_batch_sizes.empty()
                         ? "low_priority_max_batch_size"
                         : "the last of low_priority_allowed_batch_sizes",
                     policy_.largest_low_batch());
  }
  if (is_low) return absl::OkStatus();
  if (task.rows > policy_.max_batch_size) {
    return too_large(absl::StatusCode::kInvalidArgument, "max_batch_size", policy_.max_batch_size);
  }
  const int64_t capacity = policy_.max_enqueued_batches * policy_.largest_batch();
  if (policy_.splits() && task.rows > capacity) {
    return too_large(absl::StatusCode::kInvalidArgument,
                     "max_enqueued_batches times the largest batch", capacity);
  }
  return absl::OkStatus();
}

// Each group counts its own batches, so that requests of many shapes do not fill the queue with
// batches of one row. Together they may hold as many rows as one group could.
bool Queue::HasRoomFor(const Task& task, bool is_low, const Group* group) const {
  if (is_low) {
    return low_rows_ + task.rows <=
           policy_.low_priority_max_enqueued_batches * policy_.largest_low_batch();
  }
  const int64_t capacity =
      std::max<int64_t>(policy_.max_enqueued_batches, 1) * policy_.largest_batch();
  return stats_.queued_rows - low_rows_ + task.rows <= capacity &&
         (group == nullptr || group->HasRoomFor(task.rows));
}

int64_t Queue::Remove(const Task& task) {
  for (auto group = groups_.begin(); group != groups_.end(); ++group) {
    if (group->oldest().kind != task.kind) continue;
    const int64_t low_before = group->low_rows();
    const int64_t rows = group->Remove(task);
    if (rows == 0) continue;
    low_rows_ -= low_before - group->low_rows();
    stats_.queued_rows -= rows;
    ++stats_.abandoned;
    if (group->empty()) groups_.erase(group);
    return rows;
  }
  return 0;
}

Queue::Candidate Queue::Next(Instant now, bool only_nested) {
  const bool normal_waits = stats_.queued_rows > low_rows_;
  Candidate best;
  for (Group& group : groups_) {
    if (only_nested && !group.oldest().is_nested) continue;
    const Instant ready_at = group.ReadyAt(normal_waits && !group.oldest().is_nested);
    if (ready_at <= now) return {&group, ready_at};
    if (ready_at < best.ready_at) best = {&group, ready_at};
  }
  return best;
}

Batch Queue::Take(Group& group, Instant now) {
  const int64_t low_before = group.low_rows();
  Batch batch = group.Take(now);
  low_rows_ -= low_before - group.low_rows();
  const auto position = std::ranges::find(groups_, &group, [](Group& g) { return &g; });
  if (group.empty()) {
    groups_.erase(position);
  } else {
    groups_.splice(groups_.end(), groups_, position);
  }

  stats_.queued_rows -= batch.rows;
  stats_.batch_rows.Add(batch.rows);
  stats_.padding_rows.Add(PaddedRows(batch) - batch.rows);
  for (const Piece& piece : batch.pieces) {
    stats_.queue_micros.Add(
        std::chrono::ceil<std::chrono::microseconds>(now - piece.arrived).count());
  }
  return batch;
}

}  // namespace tenon::batching
