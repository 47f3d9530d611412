#include "runtime/threads/timer.h"

#include <sys/prctl.h>

#include <thread>

#include "runtime/system/machine.h"
#include "runtime/threads/per_process.h"

namespace tenon {

Timer& Timer::OfThisProcess() {
  static constinit PerProcess<Timer> timer;
  return timer.Get([](bool) { return Timer(); });
}

void Timer::Set(Key key, absl::AnyInvocable<void()> task) {
  std::unique_lock lock(mutex_);
  if (!started_) {
    std::thread([this] { Serve(); }).detach();
    started_ = true;
  }
  tasks_.insert_or_assign(key, std::move(task));
  if (key.first >= sleeping_until_) return;
  lock.unlock();
  changed_.notify_one();
}

void Timer::Cancel(Key key) {
  std::unique_lock lock(mutex_);
  const auto task = tasks_.extract(key);
  lock.unlock();
}

void Timer::Serve() {
  UseAvailableCores();
  prctl(PR_SET_TIMERSLACK, 1000);  // By default Linux may wake a thread 50 µs late.
  std::unique_lock lock(mutex_);
  while (true) {
    const Instant next = tasks_.empty() ? kNever : tasks_.begin()->first.first;
    if (SteadyClock::now() < next) {
      sleeping_until_ = next;
      changed_.wait_until(lock, next);
      sleeping_until_ = Instant::min();
      continue;
    }
    auto due = tasks_.extract(tasks_.begin());
    lock.unlock();
    due.mapped()();
    due = {};
    lock.lock();
  }
}

}  // namespace tenon
