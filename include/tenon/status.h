// Building and passing on errors. Nothing in Tenon throws: failures are absl::Status values.
#ifndef TENON_STATUS_H_
#define TENON_STATUS_H_

#include <initializer_list>
#include <ostream>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace tenon {
namespace internal {

// Anything that can be streamed. Erasing its type keeps error paths out of callers' code.
class Printable {
 public:
  template <typename T>
  Printable(const T& value)
      : value_(&value),
        print_([](std::ostream& out, const void* p) { out << *static_cast<const T*>(p); }) {}

  void PrintTo(std::ostream& out) const { print_(out, value_); }

 private:
  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

std::string Concatenate(std::initializer_list<Printable> pieces);
[[gnu::cold]] absl::Status MakeError(absl::StatusCode code,
                                     std::initializer_list<Printable> pieces);

template <absl::StatusCode kCode>
struct ErrorMaker {
  template <typename... Pieces>
  absl::Status operator()(const Pieces&... pieces) const {
    return MakeError(kCode, {pieces...});
  }
};

}  // namespace internal

// Streams `pieces` into a string. Meant for messages, not for hot paths.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return internal::Concatenate({pieces...});
}

// Each takes the pieces of its message: InvalidArgument("bias ", shape, " is not a vector").
// Unimplemented means that Tenon lacks something and Internal that it has a bug, never bad input.
inline constexpr internal::ErrorMaker<absl::StatusCode::kCancelled> Cancelled;
inline constexpr internal::ErrorMaker<absl::StatusCode::kDataLoss> DataLoss;
inline constexpr internal::ErrorMaker<absl::StatusCode::kDeadlineExceeded> DeadlineExceeded;
inline constexpr internal::ErrorMaker<absl::StatusCode::kFailedPrecondition> FailedPrecondition;
inline constexpr internal::ErrorMaker<absl::StatusCode::kInternal> Internal;
inline constexpr internal::ErrorMaker<absl::StatusCode::kInvalidArgument> InvalidArgument;
inline constexpr internal::ErrorMaker<absl::StatusCode::kNotFound> NotFound;
inline constexpr internal::ErrorMaker<absl::StatusCode::kOutOfRange> OutOfRange;
inline constexpr internal::ErrorMaker<absl::StatusCode::kResourceExhausted> ResourceExhausted;
inline constexpr internal::ErrorMaker<absl::StatusCode::kUnavailable> Unavailable;
inline constexpr internal::ErrorMaker<absl::StatusCode::kUnimplemented> Unimplemented;

// The same failure as `status`, with "`place`: " before its message.
template <typename... Pieces>
absl::Status Annotate(const absl::Status& status, const Pieces&... place) {
  return internal::MakeError(status.code(), {place..., ": ", status.message()});
}

}  // namespace tenon

#define TENON_RETURN_IF_ERROR(...)                                                  \
  do {                                                                              \
    if (absl::Status tenon_status = (__VA_ARGS__); !tenon_status.ok()) [[unlikely]] \
      return tenon_status;                                                          \
  } while (false)

// TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(...));
#define TENON_ASSIGN_OR_RETURN(target, ...) \
  TENON_INTERNAL_ASSIGN(TENON_INTERNAL_JOIN(tenon_result_, __LINE__), target, __VA_ARGS__)

#define TENON_INTERNAL_ASSIGN(result, target, ...) \
  auto result = (__VA_ARGS__);                     \
  if (!result.ok()) [[unlikely]]                   \
    return std::move(result).status();             \
  target = *std::move(result)
#define TENON_INTERNAL_JOIN(a, b) TENON_INTERNAL_PASTE(a, b)
#define TENON_INTERNAL_PASTE(a, b) a##b

#endif  // TENON_STATUS_H_
