#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>

#include "oneapi/tbb/global_control.h"
#include "oneapi/tbb/task_arena.h"
#include "runtime/catch_exceptions.h"
#include "runtime/system/flush_denormals.h"
#include "runtime/system/machine.h"
#include "runtime/threads/per_process.h"
#include "tenon/executor.h"

namespace tenon {
namespace {

// ThreadSanitizer cannot see how the oneTBB library orders its tasks, and would report races.
#if defined(__SANITIZE_THREAD__)
constexpr bool kCanUseTbb = false;
#else
constexpr bool kCanUseTbb = true;
#endif

// Tasks wait in one queue, first come first served, and up to `threads` threads empty it. The first
// is our own, and oneTBB lends the rest. It allows no more without printing a warning, and it may
// accept work that it never runs: if it once failed to start a thread, if the host keeps its
// workers busy, or if the host used it before a fork. So no task depends on it.
class Pool {
 public:
  Pool(int threads, bool use_tbb) : threads_(threads), use_tbb_(use_tbb) {}

  void Post(Executor::Task task) {
    std::unique_lock lock(mutex_);
    if (own_started_ > 0 && !tbb_workers_ && std::ssize(tasks_) >= own_idle_) StartTbb();
    tasks_.push_back(std::move(task));
    if (std::ssize(tasks_) <= own_idle_) {
      lock.unlock();
      has_tasks_.notify_one();
    } else if (own_started_ == 0) {
      if (!StartOwnThread()) Drain(lock);  // The system has no thread to give.
    } else if (tbb_busy_ < *tbb_workers_) {
      ++tbb_busy_;
      lock.unlock();
      Attempted([&] { arena_.enqueue([this] { DrainOnTbb(); }); }).IgnoreError();
    } else if (own_started_ < threads_ - *tbb_workers_) {
      StartOwnThread();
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

  bool StartOwnThread() {
    if (!Attempted([&] { std::thread([this] { DrainForever(); }).detach(); }).ok()) return false;
    ++own_started_;
    return true;
  }

  void Drain(std::unique_lock<std::mutex>& lock) {
    const FlushDenormals not_inherited_from_a_kernel(false);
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
    UseAvailableCores();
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
