// Optionals: a tuple of tensors, or nothing.
#include <optional>
#include <vector>

#include "ops/results.h"
#include "ops/state/container.h"
#include "ops/state/state_ops.h"

namespace tenon {
namespace {

class Optional final : public Container {
 public:
  const std::optional<std::vector<Tensor>>& values() const { return values_; }

  absl::Status TakeOperands(ComputeContext& c) {
    values_.emplace().reserve(c.num_inputs());
    for (int i = 0; i < c.num_inputs(); ++i) {
      if (!kStorableTypes.contains(c.input_type(i))) {
        return InvalidArgument("an optional cannot hold a ", c.input_type(i));
      }
      TENON_RETURN_IF_ERROR(Admit(values_->emplace_back(c.TakeInput(i)), c.allocator()));
    }
    return absl::OkStatus();
  }

 private:
  std::optional<std::vector<Tensor>> values_;
};

absl::StatusOr<const Optional*> OptionalOf(const Tensor& handle) {
  if (const Optional* optional = handle.object<Optional>()) return optional;
  return InvalidArgument("the handle is not that of an optional");
}

absl::Status None(ComputeContext& c) {
  c.SetOutput(0, Tensor::Handle(DType::kVariant, MakeRef<Optional>()));
  return absl::OkStatus();
}

absl::Status FromValue(ComputeContext& c) {
  Ref<Optional> optional = MakeRef<Optional>();
  TENON_RETURN_IF_ERROR(optional->TakeOperands(c));
  c.SetOutput(0, Tensor::Handle(DType::kVariant, std::move(optional)));
  return absl::OkStatus();
}

absl::Status HasValue(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const Optional* optional, OptionalOf(c.input(0)));
  c.SetOutput(0, Tensor::Scalar(optional->values().has_value()));
  return absl::OkStatus();
}

absl::Status GetValue(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const Optional* optional, OptionalOf(c.input(0)));
  if (!optional->values()) return InvalidArgument("the optional has no value");
  const std::vector<Tensor>& values = *optional->values();
  if (std::ssize(values) != c.num_outputs()) {
    return InvalidArgument("the optional holds ", values.size(), " tensors, not ", c.num_outputs());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, values[i]);
  return absl::OkStatus();
}

}  // namespace

void RegisterOptionalOps(OpRegistry& ops) {
  ops.Add("OptionalNone", "-> variant", None, ResultsAreScalars);
  ops.Add("OptionalFromValue", "any... -> variant", FromValue, ResultsAreScalars);
  ops.Add("OptionalHasValue", "variant -> bool", HasValue, ResultsAreScalars);
  ops.Add("OptionalGetValue", "variant -> any(output_types)...", GetValue);
}

}  // namespace tenon
