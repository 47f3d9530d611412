#include "runtime/tensor_specs.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/catch_exceptions.h"

namespace tenon {

std::string NamesOf(std::span<const TensorSpec> specs) {
  return absl::StrJoin(specs, ", ",
                       [](std::string* out, const TensorSpec& spec) { *out += spec.name; });
}

absl::StatusOr<size_t> FindSpec(std::span<const TensorSpec> specs, std::string_view name,
                                std::string_view side, std::string_view owner) {
  const auto found = std::ranges::find(specs, name, &TensorSpec::name);
  if (found != specs.end()) return found - specs.begin();
  return CatchExceptions([&] {
    return NotFound('"', name, "\" is not among the ", side, " of ", owner, ": ", NamesOf(specs));
  });
}

absl::StatusOr<size_t> Signature::FindInput(std::string_view input) const {
  return FindSpec(inputs, input, "inputs", name);
}

absl::StatusOr<size_t> Signature::FindOutput(std::string_view output) const {
  return FindSpec(outputs, output, "outputs", name);
}

}  // namespace tenon
