// Stopping requests that are no longer wanted.
#ifndef TENON_CANCELLATION_H_
#define TENON_CANCELLATION_H_

#include <memory>

namespace tenon {

class CancelState;

// Give it to any number of requests through RunOptions. Copies are the same handle. Thread-safe.
class CancelHandle {
 public:
  CancelHandle();

  // Those requests, running or still to come, end soon with kCancelled unless they finish first.
  void Cancel() const;
  bool cancelled() const;

 private:
  friend class CancelState;

  std::shared_ptr<CancelState> state_;
};

}  // namespace tenon

#endif  // TENON_CANCELLATION_H_
