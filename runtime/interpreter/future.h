// A value that another stream or an async op will provide.
#ifndef TENON_RUNTIME_INTERPRETER_FUTURE_H_
#define TENON_RUNTIME_INTERPRETER_FUTURE_H_

#include <atomic>
#include <utility>

#include "tenon/tensor.h"

namespace tenon {

// A register holds it as a handle; a promise is the same handle, in the hands of its setter. It
// carries no error and no list of waiters: a failure stops the whole Request, which also knows who
// waits. Thread-safe.
class Future final : public Object {
 public:
  static Tensor HandleOf(Ref<Future> future) {
    return Tensor::Handle(DType::kResource, std::move(future));
  }

  bool ready() const { return state_.load(std::memory_order_acquire) == kReady; }

  // False if it was set before. Tell the request afterwards.
  bool Set(Tensor value) {
    State expected = kEmpty;
    if (!state_.compare_exchange_strong(expected, kBeingSet)) return false;
    value_ = std::move(value);
    state_.store(kReady, std::memory_order_release);
    return true;
  }

  // Once it is ready. The last holder gets the value itself, and so can change it in place.
  Tensor Get(bool holder_is_done) {
    return holder_is_done && unique() ? std::move(value_) : Tensor(value_);
  }

 private:
  enum State : uint8_t { kEmpty, kBeingSet, kReady };

  std::atomic<State> state_ = kEmpty;
  Tensor value_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_FUTURE_H_
