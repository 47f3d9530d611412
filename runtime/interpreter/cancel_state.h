// What lies behind a CancelHandle.
#ifndef TENON_RUNTIME_INTERPRETER_CANCEL_STATE_H_
#define TENON_RUNTIME_INTERPRETER_CANCEL_STATE_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "absl/functional/any_invocable.h"
#include "tenon/cancellation.h"

namespace tenon {

// A running request polls the flag. One that waits for an async op subscribes. Thread-safe.
class CancelState {
 public:
  static const std::shared_ptr<CancelState>& Of(const CancelHandle& handle) {
    return handle.state_;
  }

  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }
  void Cancel();

  // Calls `on_cancel` at once if it is too late. It may still be running after Unsubscribe.
  void Subscribe(const void* subscriber, absl::AnyInvocable<void()> on_cancel);
  void Unsubscribe(const void* subscriber);

 private:
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::map<const void*, absl::AnyInvocable<void()>> subscribers_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_CANCEL_STATE_H_
