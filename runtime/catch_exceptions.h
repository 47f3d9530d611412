// Where exceptions from libraries and custom ops end.
#ifndef TENON_RUNTIME_CATCH_EXCEPTIONS_H_
#define TENON_RUNTIME_CATCH_EXCEPTIONS_H_

#include <exception>
#include <new>
#include <system_error>

#include "tenon/status.h"

namespace tenon {

// What Parallelism::Checkpoint throws.
struct Interruption {
  absl::Status reason;
};

// A message would allocate.
inline absl::Status OutOfMemory() { return absl::Status(absl::StatusCode::kResourceExhausted, ""); }

// Calls `work`, which returns a Status or a StatusOr, and turns what it throws into an error.
template <typename F>
auto CatchExceptions(const F& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return OutOfMemory();
  } catch (const Interruption& interruption) {
    return interruption.reason;
  } catch (const std::system_error& error) {
    return absl::ErrnoToStatus(error.code().value(), "the system refused a thread or a file");
  } catch (const std::exception& exception) {
    return Internal("uncaught exception: ", exception.what());
  } catch (...) {
    return Internal("uncaught exception");
  }
}

// The same for `work` that returns nothing.
template <typename F>
absl::Status Attempted(F&& work) {
  return CatchExceptions([&] {
    work();
    return absl::OkStatus();
  });
}

}  // namespace tenon

#endif  // TENON_RUNTIME_CATCH_EXCEPTIONS_H_
