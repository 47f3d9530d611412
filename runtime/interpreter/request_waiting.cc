// How a request waits: its caller's sleep, its alarms, and who drives it next.
#include <algorithm>
#include <thread>

#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/request.h"
#include "runtime/threads/timer.h"

namespace tenon {

void Request::WakeCaller() {
  Lock lock(mutex_);
  if (caller_ == Caller::kAsleep) AlertCaller(lock);
}

// Releases the lock.
void Request::AlertCaller(Lock& lock) {
  needs_caller_.store(true, std::memory_order_relaxed);
  const bool is_asleep = caller_ == Caller::kAsleep;
  const Doorbell doorbell = doorbell_;
  lock.unlock();
  if (is_asleep) doorbell.Ring();
}

void Request::Sleep(Lock& lock) {
  // Linux may wake a thread this late, and the setting for that is the host's.
  constexpr auto kTimerSlack = std::chrono::microseconds(50);
  const Instant alarm = NextAlarm();
  caller_ = Caller::kAsleep;
  const Doorbell doorbell = doorbell_ = Doorbell::Take();
  lock.unlock();
  if (alarm == kNever) {
    doorbell.Wait(kNever);
  } else if (SteadyClock::now() + kTimerSlack < alarm) {
    doorbell.Wait(alarm - kTimerSlack);
  } else {
    std::this_thread::yield();
  }
  lock.lock();
}

void Request::SetAlarm(Instant time, Task task) {
  Lock lock(mutex_);
  const absl::Status status = Attempted([&] { AddAlarm(lock, time, task); });
  if (!status.ok()) Stop(lock, status);
}

// If it throws, it has not taken `task` or released the lock.
void Request::AddAlarm(Lock& lock, Instant time, Task& task) {
  if (concluded_) return;
  alarms_.emplace_back() = {time, std::move(task)};
  if (caller_ != Caller::kNone) {
    AlertCaller(lock);
  } else if (drivers_ == 0) {
    ArrangeToBeDriven(lock);
  }
}

Instant Request::NextAlarm() const {
  return alarms_.empty() ? kNever : std::ranges::min_element(alarms_, {}, &Alarm::time)->time;
}

Request::Task Request::TakeDueAlarm() {
  if (alarms_.empty()) return nullptr;
  const auto first = std::ranges::min_element(alarms_, {}, &Alarm::time);
  if (first->time > SteadyClock::now()) return nullptr;
  Task task = std::move(first->task);
  alarms_.erase(first);
  return task;
}

void Request::RunAlarm(Lock& lock, Task task) {
  lock.unlock();
  const absl::Status status = Attempted([&] { std::exchange(task, nullptr)(); });
  lock.lock();
  if (!status.ok()) Stop(lock, status);
}

// For a request with a callback that nobody drives now.
void Request::ArrangeToBeDriven(Lock& lock) {
  const Instant alarm = NextAlarm();
  if (alarm >= timer_set_for_) return;
  if (!home_ && alarm <= SteadyClock::now()) return PostDrive(lock);
  const absl::Status status = Attempted([&] { SetTimer(alarm); });
  if (status.ok()) return;
  timer_set_for_ = kNever;
  ++drivers_;
  GiveUp(lock, status);
}

void Request::SetTimer(Instant time) {
  Task on_time = [self = Ref<Request>::Share(this)] {
    Lock timer_lock(self->mutex_);
    self->timer_set_for_ = kNever;
    if (self->concluded_ || self->drivers_ > 0) return;
    if (!self->home_) return self->PostDrive(timer_lock);
    ++self->drivers_;
    self->Drive(timer_lock, 0);
  };
  const Instant earlier = std::exchange(timer_set_for_, time);
  if (home_) {
    Lock home_lock(home_->mutex_);
    return home_->AddAlarm(home_lock, time, on_time);
  }
  if (earlier != kNever) Timer::OfThisProcess().Cancel({earlier, this});
  Timer::OfThisProcess().Set({time, this}, std::move(on_time));
}

void Request::PostDrive(Lock& lock) {
  ++drivers_;
  lock.unlock();
  const absl::Status status = Attempted([&] {
    engine_.PostRequest([self = Ref<Request>::Share(this)] {
      Lock worker_lock(self->mutex_);
      self->Drive(worker_lock, 0);
    });
  });
  if (status.ok()) return;
  lock.lock();
  GiveUp(lock, status);
}

// For a driver that cannot pass the request on. An op that loses its alarm is thereby finished.
void Request::GiveUp(Lock& lock, const absl::Status& reason) {
  Stop(lock, reason);
  auto dropped = std::exchange(alarms_, {});
  lock.unlock();
  dropped.clear();
  lock.lock();
  Drive(lock, 0);
}

}  // namespace tenon
