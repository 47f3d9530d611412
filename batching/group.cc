#include "batching/group.h"

#include <algorithm>

namespace tenon::batching {
namespace {

using std::chrono::microseconds;

template <typename Pieces>
int64_t RemovePieces(Pieces& pieces, const Task& task) {
  int64_t rows = 0;
  std::erase_if(pieces, [&](const Piece& piece) {
    if (piece.task.get() == &task) rows += piece.rows;
    return piece.task.get() == &task;
  });
  return rows;
}

}  // namespace

Task& Group::BestSponsor() const {
  if (batches_.empty()) return oldest();
  const std::vector<Piece>& pieces = batches_.front().pieces;
  const auto found =
      std::ranges::find_if(pieces, [](const Piece& piece) { return piece.task->has_own_thread; });
  return found == pieces.end() ? oldest() : *found->task;
}

bool Group::EndsNextBatch(const Task& task) const {
  return !batches_.empty() && batches_.front().pieces.back().task.get() == &task;
}

int64_t Group::OpenRoom() const {
  return batches_.empty() || batches_.back().closed
             ? 0
             : policy_.largest_batch() - batches_.back().rows;
}

bool Group::HasRoomFor(int64_t rows) const {
  const int64_t more_batches =
      std::max<int64_t>(policy_.max_enqueued_batches, 1) - std::ssize(batches_);
  if (policy_.splits()) return rows <= more_batches * policy_.largest_batch() + OpenRoom();
  return rows <= OpenRoom() || more_batches > 0;
}

void Group::Add(const Ref<Task>& task, Instant now) {
  for (int64_t first = 0; first < task->rows;) {
    if (OpenRoom() < (policy_.splits() ? 1 : task->rows)) {
      if (!batches_.empty()) batches_.back().closed = true;
      batches_.emplace_back().opened = now;
    }
    const int64_t rows = std::min(task->rows - first, OpenRoom());
    batches_.back().Add({task, first, rows, now});
    first += rows;
  }
}

void Group::AddLow(const Ref<Task>& task, Instant now) {
  low_.push_back({task, 0, task->rows, now});
  low_rows_ += task->rows;
}

int64_t Group::Remove(const Task& task) {
  int64_t removed = RemovePieces(low_, task);
  low_rows_ -= removed;
  for (Waiting& batch : batches_) {
    const int64_t rows = RemovePieces(batch.pieces, task);
    batch.rows -= rows;
    removed += rows;
  }
  std::erase_if(batches_, [](const Waiting& batch) { return batch.rows == 0; });
  return removed;
}

Instant Group::ReadyAt(bool normal_waits) const {
  if (batches_.empty()) {
    if (normal_waits && !merges()) return kNever;
    const int64_t full = merges() ? policy_.largest_batch() : policy_.largest_low_batch();
    if (low_rows_ >= full) return Instant::min();
    return low_.front().arrived + microseconds(policy_.low_priority_batch_timeout_micros);
  }
  const Waiting& next = batches_.front();
  const bool counts_low = merges() && !low_.empty();
  if (next.closed || policy_.is_eager() ||
      next.rows + (counts_low ? low_rows_ : 0) >= policy_.largest_batch()) {
    return Instant::min();
  }
  const Instant opened = counts_low ? std::min(next.opened, low_.front().arrived) : next.opened;
  return opened + microseconds(policy_.batch_timeout_micros);
}

Batch Group::Take(Instant now) {
  const bool pads = oldest().needs_padding && !policy_.disable_padding;
  const std::vector<int64_t>* allowed_sizes = &policy_.allowed_batch_sizes;
  Batch batch;
  if (batches_.empty()) {
    if (!merges()) allowed_sizes = &policy_.low_priority_allowed_batch_sizes;
    ReserveForTopUp(batch);
    TopUp(batch, merges() ? policy_.largest_batch() : policy_.largest_low_batch());
  } else {
    if (pads && !batches_.front().closed && !policy_.is_eager() &&
        policy_.batch_padding_policy == PaddingPolicy::kBatchDown) {
      TrimDown(now);
    }
    ReserveForTopUp(batches_.front());
    batch = std::move(static_cast<Batch&>(batches_.front()));
    batches_.pop_front();
    if (policy_.mixed_priority_policy == MixedPriority::kFillToNextAllowed) {
      TopUp(batch, RoundUpTo(*allowed_sizes, batch.rows));
    } else if (policy_.mixed_priority_policy != MixedPriority::kIsolate) {
      TopUp(batch, policy_.largest_batch());
    }
  }
  batch.allowed_sizes = pads ? allowed_sizes : nullptr;
  return batch;
}

// Leaves the latest tasks behind if the others make exactly the next smaller allowed size.
void Group::TrimDown(Instant now) {
  Waiting& batch = batches_.front();
  const std::vector<int64_t>& allowed = policy_.allowed_batch_sizes;
  const auto above = std::ranges::upper_bound(allowed, batch.rows);
  if (above == allowed.begin() || above[-1] == batch.rows) return;
  auto cut = batch.pieces.begin();
  int64_t kept = 0;
  while (kept < above[-1]) kept += cut++->rows;
  if (kept != above[-1]) return;

  std::vector<Piece> room;
  room.reserve(batch.pieces.end() - cut);
  Waiting& rest = *batches_.emplace(std::next(batches_.begin()));
  rest.pieces = std::move(room);
  const double kept_share = static_cast<double>(kept) / static_cast<double>(batch.rows);
  rest.opened =
      batch.opened + std::chrono::round<Instant::duration>((now - batch.opened) * kept_share);
  std::for_each(cut, batch.pieces.end(), [&](Piece& piece) { rest.Add(std::move(piece)); });
  batch.pieces.erase(cut, batch.pieces.end());
  batch.rows = kept;
  batch.closed = true;
}

void Group::ReserveForTopUp(Batch& batch) const {
  const int64_t most = std::max(policy_.largest_batch(), policy_.largest_low_batch());
  batch.pieces.reserve(batch.pieces.size() + std::min(std::ssize(low_), most));
}

void Group::TopUp(Batch& batch, int64_t most_rows) {
  while (!low_.empty() && batch.rows < most_rows) {
    Piece& piece = low_.front();
    const int64_t room = most_rows - batch.rows;
    if (piece.rows > room && merges() && policy_.splits()) {
      batch.Add({piece.task, piece.first_row, room, piece.arrived});
      piece.first_row += room;
      piece.rows -= room;
      low_rows_ -= room;
      return;
    }
    if (piece.rows > room && batch.rows > 0) return;
    low_rows_ -= piece.rows;
    batch.Add(std::move(piece));
    low_.pop_front();
  }
}

}  // namespace tenon::batching
