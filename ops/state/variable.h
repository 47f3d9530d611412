// Resource variables.
#ifndef TENON_OPS_STATE_VARIABLE_H_
#define TENON_OPS_STATE_VARIABLE_H_

#include <mutex>
#include <shared_mutex>
#include <string>
#include <utility>

#include "tenon/state.h"
#include "tenon/tensor.h"

namespace tenon {

// A tensor that requests share. A read shares its elements, so a write changes them in place only
// when no earlier read is still alive. An op holds the mutex for the whole of its update.
class Variable final : public State {
 public:
  explicit Variable(std::string name) : name_(std::move(name)) {}

  static absl::StatusOr<Variable*> Of(const Tensor& handle) {
    if (Variable* variable = handle.object<Variable>()) return variable;
    return InvalidArgument("the handle is not that of a variable");
  }

  Ref<State> MakeBlank() const override { return MakeRef<Variable>(name_); }
  void TakeContents(State& fresh) override {
    const std::lock_guard lock(mutex_);
    std::swap(value_, static_cast<Variable&>(fresh).value_);
  }

  const std::string& name() const { return name_; }
  std::shared_mutex& mutex() { return mutex_; }

  // Everything below needs the mutex.

  // Holds nothing until the first assignment.
  Tensor& value() { return value_; }
  bool is_initialized() const { return value_.dtype() != DType::kInvalid; }

  absl::Status CheckInitialized() const {
    if (is_initialized()) return absl::OkStatus();
    return FailedPrecondition("variable \"", name_, "\" is not initialized");
  }
  absl::Status CheckHolds(DType dtype) const {
    if (value_.dtype() == dtype) return absl::OkStatus();
    TENON_RETURN_IF_ERROR(CheckInitialized());
    return InvalidArgument("variable \"", name_, "\" is ", value_.dtype(), ", not ", dtype);
  }
  // Whether it has the type and the shape of `other`.
  absl::Status CheckIsLike(const Tensor& other) const {
    TENON_RETURN_IF_ERROR(CheckHolds(other.dtype()));
    if (value_.shape() == other.shape()) return absl::OkStatus();
    return InvalidArgument("variable \"", name_, "\" has the shape ", value_.shape(), ", not ",
                           other.shape());
  }

  // After this, the elements may be changed in place.
  absl::Status Unshare(Allocator* allocator) {
    if (value_.unique()) return absl::OkStatus();
    TENON_ASSIGN_OR_RETURN(value_, value_.Clone(allocator));
    return absl::OkStatus();
  }

 private:
  const std::string name_;
  std::shared_mutex mutex_;
  Tensor value_;
};

}  // namespace tenon

#endif  // TENON_OPS_STATE_VARIABLE_H_
