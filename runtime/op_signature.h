// The language of op signatures, which tenon/op_registry.h describes.
#ifndef TENON_RUNTIME_OP_SIGNATURE_H_
#define TENON_RUNTIME_OP_SIGNATURE_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/op_context.h"

namespace tenon {

// Checks `types` against `signature`, and tells for each operand whether it is marked `const`.
absl::StatusOr<std::vector<bool>> MatchSignature(
    std::string_view signature, std::span<const std::pair<std::string, TypeSet>> constraints,
    std::span<const DType> input_types, std::span<const DType> output_types);

}  // namespace tenon

#endif  // TENON_RUNTIME_OP_SIGNATURE_H_
