// When a request has to stop early.
#ifndef TENON_RUNTIME_INTERPRETER_RUN_LIMITS_H_
#define TENON_RUNTIME_INTERPRETER_RUN_LIMITS_H_

#include <algorithm>
#include <memory>

#include "absl/time/clock.h"
#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/cancel_state.h"
#include "runtime/system/clock.h"
#include "tenon/model.h"

namespace tenon {

struct RunLimits {
  explicit RunLimits(const RunOptions& options) : check_numerics(options.check_numerics) {
    if (options.cancel) cancel = CancelState::Of(*options.cancel);
    if (options.deadline == absl::InfiniteFuture()) return;
    constexpr absl::Duration kCentury = absl::Hours(24 * 365 * 100);  // Well within an Instant.
    deadline = SteadyClock::now() + absl::ToChronoNanoseconds(std::clamp(
                                        options.deadline - absl::Now(), -kCentury, kCentury));
  }

  bool any() const { return cancel != nullptr || deadline != kNever; }

  absl::Status Check() const {
    if (cancel != nullptr && cancel->cancelled()) {
      return CatchExceptions([] { return Cancelled("the request was cancelled"); });
    }
    if (deadline != kNever && SteadyClock::now() >= deadline) {
      return CatchExceptions([] { return DeadlineExceeded("the request's deadline has passed"); });
    }
    return absl::OkStatus();
  }

  Instant deadline = kNever;
  std::shared_ptr<CancelState> cancel;
  bool check_numerics;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_RUN_LIMITS_H_
