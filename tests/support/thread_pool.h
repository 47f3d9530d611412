// A host's own executor.
#ifndef TENON_TESTS_SUPPORT_THREAD_POOL_H_
#define TENON_TESTS_SUPPORT_THREAD_POOL_H_

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "tenon/executor.h"

namespace tenon {

// With no threads it only
// keeps tasks, like an executor that is busy with other things. All run by its destruction.
class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(int threads) {
    for (int i = 0; i < threads; ++i) threads_.emplace_back([this] { Work(); });
  }

  ~ThreadPool() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) thread.join();
    Work();
  }

  void Post(Task task) override {
    const std::lock_guard lock(mutex_);
    ++posted_;
    tasks_.push_back(std::move(task));
    changed_.notify_one();
  }

  int Concurrency() const override { return std::max(2, static_cast<int>(threads_.size())); }

  int posted() {
    const std::lock_guard lock(mutex_);
    return posted_;
  }

 private:
  void Work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closing_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      Task task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Task> tasks_;
  bool closing_ = false;
  int posted_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace tenon

#endif  // TENON_TESTS_SUPPORT_THREAD_POOL_H_
