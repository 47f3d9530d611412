#include "batching/scheduler.h"

#include <algorithm>

#include "tenon/status.h"

namespace tenon::batching {

Clock& Clock::Real() {
  static auto* const clock = new Clock;
  return *clock;
}

Scheduler::Scheduler(Policy policy, int cores, RunBatch run_batch, Clock& clock)
    : policy_(std::move(policy)),
      max_in_flight_(policy_.is_eager() ? cores : policy_.num_batch_threads),
      run_batch_(std::move(run_batch)),
      clock_(clock) {}

Ref<State> Scheduler::MakeBlank() const {
  auto blank = MakeRef<Scheduler>(policy_, max_in_flight_, run_batch_, clock_);
  const Lock lock(mutex_);
  for (const Queue& queue : queues_) {
    const BatchStats& names = queue.stats();
    blank->DeclareQueue({names.container, names.shared_name, names.queue});
  }
  return blank;
}

int Scheduler::DeclareQueue(const BatchStats& names) {
  for (size_t i = 0; i < queues_.size(); ++i) {
    if (queues_[i].stats().queue == names.queue) return static_cast<int>(i);
  }
  queues_.emplace_back(policy_, names);
  return static_cast<int>(queues_.size()) - 1;
}

absl::Status Scheduler::Enqueue(int queue, const Ref<Task>& task) {
  Lock lock(mutex_);
  const Instant now = clock_.Now();
  TENON_RETURN_IF_ERROR(queues_[queue].Add(task, now));
  Arm(lock, now, task.get());
  return absl::OkStatus();
}

int64_t Scheduler::Withdraw(int queue, const Task& task) {
  Lock lock(mutex_);
  const Instant now = clock_.Now();
  const int64_t rows = queues_[queue].Remove(task);
  if (sponsor_ == &task) alarm_time_ = kNever;
  Arm(lock, now);
  return rows;
}

void Scheduler::Release(int queue, int64_t reruns) {
  Lock lock(mutex_);
  const Instant now = clock_.Now();
  --in_flight_;
  queues_[queue].stats().reruns += reruns;
  Arm(lock, now);
}

void Scheduler::Shutdown() {
  Lock lock(mutex_);
  const Instant now = clock_.Now();
  shut_down_ = true;
  Arm(lock, now);
}

std::vector<BatchStats> Scheduler::Stats() {
  const Lock lock(mutex_);
  std::vector<BatchStats> stats;
  stats.reserve(queues_.size());
  for (Queue& queue : queues_) stats.push_back(queue.stats());
  return stats;
}

// The first queue in turn that has a batch ready; failing that, the one that will have one first.
Scheduler::Choice Scheduler::Choose(Instant now) {
  Choice best;
  for (size_t i = 0; i < queues_.size(); ++i) {
    const size_t queue = (next_turn_ + i) % queues_.size();
    const Queue::Candidate candidate = queues_[queue].Next(now, in_flight_ >= max_in_flight_);
    if (candidate.group == nullptr) continue;
    if (candidate.ready_at <= now || shut_down_) return {queue, candidate.group, Instant::min()};
    if (candidate.ready_at < best.ready_at) best = {queue, candidate.group, candidate.ready_at};
  }
  return best;
}

// Releases the lock.
void Scheduler::Arm(Lock& lock, Instant now, Task* newcomer) {
  const Choice next = Choose(now);
  if (next.group == nullptr) return lock.unlock();
  // The sponsor runs the batch, so it should be in it. A newcomer's thread is awake already, and a
  // blocked caller can run it even if the executor's threads are all such callers.
  const bool newcomer_can = newcomer != nullptr && next.group->EndsNextBatch(*newcomer);
  if (next.ready_at >= alarm_time_ &&
      !(newcomer_can && newcomer->has_own_thread && !sponsor_->has_own_thread)) {
    return lock.unlock();
  }
  const auto sponsor = Ref<Task>::Share(newcomer_can ? newcomer : &next.group->BestSponsor());
  sponsor_ = sponsor.get();
  alarm_time_ = next.ready_at;
  const uint64_t alarm = ++alarm_;
  lock.unlock();
  clock_.CallAt(std::max(next.ready_at, now), *sponsor,
                [self = Ref<Scheduler>::Share(this), alarm] { self->OnAlarm(alarm); });
}

void Scheduler::OnAlarm(uint64_t alarm) {
  Lock lock(mutex_);
  const Instant now = clock_.Now();
  if (alarm != alarm_) return;
  alarm_time_ = kNever;
  const Choice next = Choose(now);
  if (next.ready_at > now) return Arm(lock, now);
  Batch batch = queues_[next.queue].Take(*next.group, now);
  next_turn_ = next.queue + 1;
  ++in_flight_;
  Arm(lock, now);
  run_batch_(*this, static_cast<int>(next.queue), std::move(batch));
}

}  // namespace tenon::batching
