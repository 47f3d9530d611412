// What the C API's handles hold, and how its functions check their arguments and report failure.
#ifndef TENON_C_API_HANDLES_H_
#define TENON_C_API_HANDLES_H_

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "runtime/catch_exceptions.h"
#include "tenon/c_api.h"
#include "tenon/model.h"
#include "tenon/model_slot.h"

namespace tenon::c_api {

// Other languages pass handles without their types, so each starts with a word that tells its kind.
enum class Kind : uint64_t {
  kModel = 0x7e909a11'd1e50001,
  kOutputs,
  kCanceller,
  kSlot,
  kExecutor,
  kTask,
};

template <Kind kOwnKind, typename T>
struct Handle {
  static constexpr Kind kKind = kOwnKind;

  template <typename... Arguments>
  explicit Handle(Arguments&&... arguments) : value(std::forward<Arguments>(arguments)...) {}

  Kind kind = kKind;
  T value;
};

struct Outputs {
  // Call it whenever `tensors` have changed.
  void ListStrings();

  std::vector<Tensor> tensors;
  std::vector<std::vector<tenon_string>> strings;  // Parallel, up to the last string tensor.
};

class HostExecutor final : public Executor {
 public:
  HostExecutor(tenon_post_function post, void* context, int concurrency)
      : post_(post), context_(context), concurrency_(concurrency) {}

  void Post(Task task) override;
  int Concurrency() const override { return concurrency_; }

 private:
  tenon_post_function post_;
  void* context_;
  int concurrency_;
};

// Null for success.
tenon_status* ToC(const absl::Status& status) noexcept;

// The whole body of a function of the API: no exception leaves it.
template <typename F>
tenon_status* Guarded(const F& body) noexcept {
  const absl::Status status = CatchExceptions(body);
  return status.ok() ? nullptr : ToC(status);
}

// `name` is the parameter's, for the message.
inline absl::Status Require(const void* pointer, const char* name) {
  return pointer != nullptr ? absl::OkStatus() : InvalidArgument(name, " is NULL");
}

template <typename H>
absl::Status RequireHandle(const H* handle, const char* name) {
  if (handle != nullptr && handle->kind == H::kKind) [[likely]] {
    return absl::OkStatus();
  }
  return InvalidArgument(name, handle == nullptr ? " is NULL" : " is not that kind of handle");
}

// Also clears the result, so that it is null after any failure.
template <typename T>
absl::Status RequireResult(T** result, const char* name) {
  TENON_RETURN_IF_ERROR(Require(result, name));
  *result = nullptr;
  return absl::OkStatus();
}

inline absl::Status RequireArray(const void* first, size_t count, const char* name) {
  return count == 0 ? absl::OkStatus() : Require(first, name);
}

inline absl::Status RequireIndex(size_t index, size_t count, const char* things) {
  if (index < count) return absl::OkStatus();
  return OutOfRange("the index is ", index, ", but there are ", count, " ", things);
}

template <typename H>
void Free(H* handle) {
  if (handle != nullptr && handle->kind == H::kKind) delete handle;
}

inline const Signature& FromC(const tenon_signature* signature) {
  return *reinterpret_cast<const Signature*>(signature);
}

}  // namespace tenon::c_api

struct tenon_model : tenon::c_api::Handle<tenon::c_api::Kind::kModel, tenon::Model> {
  using Handle::Handle;
};
struct tenon_outputs : tenon::c_api::Handle<tenon::c_api::Kind::kOutputs, tenon::c_api::Outputs> {
  using Handle::Handle;
};
struct tenon_canceller : tenon::c_api::Handle<tenon::c_api::Kind::kCanceller, tenon::CancelHandle> {
  using Handle::Handle;
};
struct tenon_slot : tenon::c_api::Handle<tenon::c_api::Kind::kSlot, tenon::ModelSlot> {
  using Handle::Handle;
};
struct tenon_executor
    : tenon::c_api::Handle<tenon::c_api::Kind::kExecutor, tenon::c_api::HostExecutor> {
  using Handle::Handle;
};
struct tenon_task : tenon::c_api::Handle<tenon::c_api::Kind::kTask, tenon::Executor::Task> {
  using Handle::Handle;
};

#endif  // TENON_C_API_HANDLES_H_
