#include "runtime/op_signature.h"

#include <algorithm>
#include <bit>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tenon {
namespace {

struct Item {
  std::string_view type;
  bool is_const;
  bool is_list;
};
using Items = absl::InlinedVector<Item, 8>;

Items ParseItems(std::string_view side) {
  Items items;
  for (absl::string_view text :
       absl::StrSplit(absl::string_view(side.data(), side.size()), ',', absl::SkipWhitespace())) {
    text = absl::StripAsciiWhitespace(text);
    const bool is_const = absl::ConsumePrefix(&text, "const ");
    const bool is_list = absl::ConsumeSuffix(&text, "...");
    items.push_back({{text.data(), text.size()}, is_const, is_list});
  }
  return items;
}

class Matcher {
 public:
  explicit Matcher(std::span<const std::pair<std::string, TypeSet>> constraints)
      : constraints_(constraints) {}

  absl::StatusOr<std::vector<bool>> MatchSide(std::string_view side, std::string_view noun,
                                              std::span<const DType> types) {
    const Items items = ParseItems(side);
    const size_t lists = std::ranges::count_if(items, &Item::is_list);
    const size_t singles = items.size() - lists;
    if (types.size() < singles ||
        (lists == 0 ? types.size() != singles : (types.size() - singles) % lists != 0)) {
      return InvalidArgument("cannot have ", types.size(), ' ', noun, types.size() == 1 ? "" : "s");
    }
    std::vector<bool> is_const;
    for (const Item& item : items) {
      for (size_t left = item.is_list ? (types.size() - singles) / lists : 1; left > 0; --left) {
        const size_t index = is_const.size();
        if (const TypeSet allowed = Allowed(item.type, types[index]);
            !allowed.contains(types[index])) {
          return InvalidArgument(noun, ' ', index, " is ", types[index], ", but must be ",
                                 std::has_single_bit(allowed.bits) ? "" : "one of ", allowed);
        }
        is_const.push_back(item.is_const);
      }
    }
    return is_const;
  }

 private:
  // The first sight of a variable binds it to `actual`.
  TypeSet Allowed(std::string_view name, DType actual) {
    if (name == "any") return kAllTypes;
    if (name == "index") return kIndexTypes;
    if (const std::optional<DType> dtype = DTypeNamed(name)) return {*dtype};
    for (const auto& [variable, dtype] : bindings_) {
      if (variable == name) return {dtype};
    }
    bindings_.emplace_back(name, actual);
    for (const auto& [variable, types] : constraints_) {
      if (variable == name) return types;
    }
    return kDataTypes;
  }

  std::span<const std::pair<std::string, TypeSet>> constraints_;
  absl::InlinedVector<std::pair<std::string_view, DType>, 4> bindings_;
};

}  // namespace

absl::StatusOr<std::vector<bool>> MatchSignature(
    std::string_view signature, std::span<const std::pair<std::string, TypeSet>> constraints,
    std::span<const DType> input_types, std::span<const DType> output_types) {
  const size_t arrow = signature.find("->");
  if (arrow == std::string_view::npos) {
    return InvalidArgument("the op's signature \"", signature, "\" has no \"->\"");
  }
  Matcher matcher(constraints);
  auto is_const = matcher.MatchSide(signature.substr(0, arrow), "operand", input_types);
  absl::Status status = is_const.status();
  if (status.ok()) {
    status = matcher.MatchSide(signature.substr(arrow + 2), "result", output_types).status();
  }
  if (!status.ok()) return InvalidArgument(status.message(), " (the op is \"", signature, "\")");
  return is_const;
}

}  // namespace tenon
