#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/task_arena.h"
#include "runtime/catch_exceptions.h"
#include "runtime/machine.h"
#include "runtime/per_process.h"
#include "tenon/executor.h"

namespace tenon {
namespace {

// ThreadSanitizer cannot see how the oneTBB library orders its tasks, and would report races.
#if defined(__SANITIZE_THREAD__)
constexpr bool kCanUseTbb = false;
#else
constexpr bool kCanUseTbb = true;
#endif

// Tasks wait in one queue, first come first served, and up to `threads` threads empty it. oneTBB
// lends all of those but one: it keeps a core for the thread that called it, and prints a warning
// if asked for more. Posted work alone has to reach every core, so the rest are our own.
class Pool {
 public:
  Pool(int threads, bool use_tbb) : threads_(threads), use_tbb_(use_tbb) {}

  void Post(Executor::Task task) {
    std::unique_lock lock(mutex_);
    if (!tbb_workers_) StartTbb();
    tasks_.push_back(std::move(task));
    if (tbb_busy_ < *tbb_workers_) {
      ++tbb_busy_;
      lock.unlock();
      if (Attempted([&] { arena_.enqueue([this] { DrainOnTbb(); }); }).ok()) return;
      lock.lock();
      --tbb_busy_;
    }
    if (own_idle_ == 0 && own_started_ < threads_ - *tbb_workers_ &&
        Attempted([&] { std::thread([this] { DrainForever(); }).detach(); }).ok()) {
      ++own_started_;
    } else if (own_started_ + tbb_busy_ == 0) {
      Drain(lock);  // The system has no thread to give.
    } else {
      lock.unlock();
      has_tasks_.notify_one();
    }
  }

 private:
  void StartTbb() {
    tbb_workers_ = 0;
    if (!use_tbb_) return;
    const size_t allowed =
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
    const int workers = std::min(threads_, static_cast<int>(allowed)) - 1;
    if (workers > 0) arena_.initialize(workers, /*reserved_for_masters=*/0);
    tbb_workers_ = workers;
  }

  void Drain(std::unique_lock<std::mutex>& lock) {
    while (!tasks_.empty()) {
      Executor::Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      task = nullptr;  // What it holds may post as it is destroyed.
      lock.lock();
    }
  }

  void DrainOnTbb() {
    std::unique_lock lock(mutex_);
    Drain(lock);
    --tbb_busy_;
  }

  [[noreturn]] void DrainForever() {
    std::unique_lock lock(mutex_);
    while (true) {
      Drain(lock);
      ++own_idle_;
      has_tasks_.wait(lock);
      --own_idle_;
    }
  }

  const int threads_;
  const bool use_tbb_;
  tbb::task_arena arena_;

  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::deque<Executor::Task> tasks_;
  std::optional<int> tbb_workers_;
  int tbb_busy_ = 0;
  int own_started_ = 0;
  int own_idle_ = 0;
};

class ProcessExecutor final : public Executor {
 public:
  void Post(Task task) override {
    // oneTBB cannot start again in a forked child.
    pool_.Get([&](bool is_forked) { return Pool(threads_, kCanUseTbb && !is_forked); })
        .Post(std::move(task));
  }
  int Concurrency() const override { return threads_; }

 private:
  const int threads_ = AvailableCores();
  PerProcess<Pool> pool_;
};

}  // namespace

Executor& DefaultExecutor() {
  static auto* const executor = new ProcessExecutor;
  return *executor;
}

}  // namespace tenon
