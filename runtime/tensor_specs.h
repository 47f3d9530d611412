// The inputs or the outputs of a signature, by name.
#ifndef TENON_RUNTIME_TENSOR_SPECS_H_
#define TENON_RUNTIME_TENSOR_SPECS_H_

#include <span>
#include <string>
#include <string_view>

#include "tenon/signature.h"

namespace tenon {

// "a, b".
std::string NamesOf(std::span<const TensorSpec> specs);

// For the error, `specs` are the `side` ("inputs" or "outputs") of the signature named `owner`.
absl::StatusOr<size_t> FindSpec(std::span<const TensorSpec> specs, std::string_view name,
                                std::string_view side, std::string_view owner);

}  // namespace tenon

#endif  // TENON_RUNTIME_TENSOR_SPECS_H_
