// The language of op signatures, which include/tenon/op_registry.h describes.
#ifndef TENON_RUNTIME_OP_SIGNATURE_H_
#define TENON_RUNTIME_OP_SIGNATURE_H_

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/op_context.h"

namespace tenon {

// One operand or result: "const name: type(type_attribute=default_type)...length_attribute".
struct SignatureItem {
  std::string_view name;
  std::string_view type;
  std::string_view type_attribute;  // For a variable, by default its own name.
  std::string_view default_type;
  std::string_view length_attribute;
  bool is_const = false;
  bool is_list = false;
  bool is_variable = false;
};

struct SignatureItems {
  std::vector<SignatureItem> operands;
  std::vector<SignatureItem> results;
};

// The items view `signature`.
absl::StatusOr<SignatureItems> ParseSignature(std::string_view signature);

// How long each list among `items` is, if they stand for `count` values in all.
std::optional<size_t> ListLengthOf(std::span<const SignatureItem> items, size_t count);

// Checks `types` against `signature`, and tells for each operand whether it is marked `const`.
absl::StatusOr<std::vector<bool>> MatchSignature(
    std::string_view signature, std::span<const std::pair<std::string, TypeSet>> constraints,
    std::span<const DType> input_types, std::span<const DType> output_types);

}  // namespace tenon

#endif  // TENON_RUNTIME_OP_SIGNATURE_H_
