#include "runtime/interpreter/cancel_state.h"

#include <utility>

namespace tenon {

CancelHandle::CancelHandle() : state_(std::make_shared<CancelState>()) {}

void CancelHandle::Cancel() const {
  // A callback that runs now may destroy this handle.
  const std::shared_ptr<CancelState> state = state_;
  state->Cancel();
}

bool CancelHandle::cancelled() const { return state_->cancelled(); }

void CancelState::Cancel() {
  std::unique_lock lock(mutex_);
  cancelled_.store(true, std::memory_order_relaxed);
  auto subscribers = std::exchange(subscribers_, {});
  lock.unlock();
  for (auto& [subscriber, on_cancel] : subscribers) on_cancel();
}

void CancelState::Subscribe(const void* subscriber, absl::AnyInvocable<void()> on_cancel) {
  std::unique_lock lock(mutex_);
  if (!cancelled()) {
    subscribers_.emplace(subscriber, std::move(on_cancel));
    return;
  }
  lock.unlock();
  on_cancel();
}

void CancelState::Unsubscribe(const void* subscriber) {
  const std::lock_guard lock(mutex_);
  subscribers_.erase(subscriber);
}

}  // namespace tenon
