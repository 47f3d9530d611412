// Singletons that own threads.
#ifndef TENON_RUNTIME_THREADS_PER_PROCESS_H_
#define TENON_RUNTIME_THREADS_PER_PROCESS_H_

#include <unistd.h>

#include <atomic>
#include <memory>

namespace tenon {

// Makes a T on first use, and another in each forked child, which has none of the parent's threads
// and may have inherited its locks. None is destroyed, since its threads may outlive main.
template <typename T>
class PerProcess {
 public:
  // `make(is_forked)` returns the T.
  template <typename Make>
  T& Get(const Make& make) {
    Entry* entry = entry_.load();
    while (entry == nullptr || entry->process != getpid()) {
      std::unique_ptr<Entry> fresh(new Entry{getpid(), entry, make(entry != nullptr)});
      if (entry_.compare_exchange_strong(entry, fresh.get())) return fresh.release()->object;
    }
    return entry->object;
  }

 private:
  struct Entry {
    pid_t process;
    Entry* parent;  // Kept in reach, for leak checkers.
    T object;
  };

  std::atomic<Entry*> entry_ = nullptr;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_THREADS_PER_PROCESS_H_
