// Where exceptions from libraries and custom ops end.
#ifndef TENON_RUNTIME_CATCH_EXCEPTIONS_H_
#define TENON_RUNTIME_CATCH_EXCEPTIONS_H_

#include <exception>
#include <new>

#include "tenon/status.h"

namespace tenon {

// Calls `work`, which returns a Status or a StatusOr, and turns what it throws into an error.
template <typename F>
auto CatchExceptions(const F& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::Status(absl::StatusCode::kResourceExhausted, "");  // A message would allocate.
  } catch (const std::exception& exception) {
    return Internal("uncaught exception: ", exception.what());
  } catch (...) {
    return Internal("uncaught exception");
  }
}

}  // namespace tenon

#endif  // TENON_RUNTIME_CATCH_EXCEPTIONS_H_
