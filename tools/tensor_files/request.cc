#include "tools/tensor_files/request.h"

#include <iomanip>
#include <span>

#include "absl/strings/numbers.h"
#include "tools/tensor_files/numbers.h"

namespace tenon {
namespace {

std::string List(std::span<const TensorSpec> specs) {
  std::string list;
  for (const TensorSpec& spec : specs) list += Cat(list.empty() ? "" : ", ", Describe(spec));
  return specs.empty() ? "no inputs" : list;
}

}  // namespace

std::optional<size_t> PositionNamedBy(std::string_view name) {
  constexpr std::string_view kPrefix = "arr_";
  size_t position = 0;
  const bool is_numbered = name.starts_with(kPrefix) &&
                           absl::SimpleAtoi(std::string(name.substr(kPrefix.size())), &position);
  return is_numbered ? std::optional(position) : std::nullopt;
}

std::string Describe(const TensorSpec& spec) {
  return Cat(spec.name, ": ", spec.dtype, spec.shape);
}

RequestInputs::RequestInputs(const Signature& signature, LazyFeatureTypes feature_types)
    : signature_(&signature),
      feature_types_(std::move(feature_types)),
      inputs_(signature.inputs.size()) {
  for (const TensorSpec& input : signature.inputs) by_name_.emplace(input.name, &input);
}

absl::StatusOr<const TensorSpec*> RequestInputs::Find(std::string_view name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) return found->second;
  const std::vector<TensorSpec>& specs = signature_->inputs;
  const std::optional<size_t> position = PositionNamedBy(name);
  if (position && *position < specs.size()) return &specs[*position];
  return InvalidArgument("there is no input ", std::quoted(name), "; ", signature_->name, " takes ",
                         List(specs));
}

absl::StatusOr<const TensorSpec*> RequestInputs::FindOnly() const {
  if (signature_->inputs.size() == 1) return &signature_->inputs.front();
  return InvalidArgument("a value without a name needs a function with one input; ",
                         signature_->name, " takes ", List(signature_->inputs));
}

absl::Status RequestInputs::Set(const TensorSpec& input, const absl::StatusOr<Tensor>& value) {
  const std::string place = Cat("input ", std::quoted(input.name));
  Tensor& slot = inputs_[&input - signature_->inputs.data()];
  if (slot.dtype() != DType::kInvalid) return InvalidArgument(place, " is given twice");
  if (!kDataTypes.contains(input.dtype)) {
    return Unimplemented(place, ": a ", input.dtype, " cannot come from a file or a flag");
  }
  absl::StatusOr<Tensor> converted = value.ok() ? ConvertTensor(*value, input.dtype) : value;
  if (!converted.ok()) return Annotate(converted.status(), place);
  slot = *std::move(converted);
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> RequestInputs::Finish() && {
  std::vector<TensorSpec> missing;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (inputs_[i].dtype() == DType::kInvalid && signature_->HasDefault(i)) {
      inputs_[i] = signature_->defaults[i];
    }
    if (inputs_[i].dtype() == DType::kInvalid) missing.push_back(signature_->inputs[i]);
  }
  if (missing.empty()) return std::move(inputs_);
  return InvalidArgument(signature_->name, " is missing the input", missing.size() > 1 ? "s " : " ",
                         List(missing));
}

}  // namespace tenon
