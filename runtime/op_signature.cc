#include "runtime/op_signature.h"

#include <algorithm>
#include <bit>

#include "absl/container/inlined_vector.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace tenon {
namespace {

// Cuts `text` at the first `mark`, and gives what followed that. Nothing if there is no mark.
std::optional<std::string_view> CutAt(std::string_view& text, std::string_view mark) {
  const size_t position = text.find(mark);
  if (position == std::string_view::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, position)).substr(position + mark.size());
}

SignatureItem ParseItem(absl::string_view spelling) {
  SignatureItem item;
  spelling = absl::StripAsciiWhitespace(spelling);
  item.is_const = absl::ConsumePrefix(&spelling, "const ");
  std::string_view text(spelling.data(), spelling.size());
  if (const auto rest = CutAt(text, ": ")) item.name = std::exchange(text, *rest);
  if (const auto length = CutAt(text, "...")) {
    item.is_list = true;
    item.length_attribute = *length;
  }
  if (text.ends_with(')')) text.remove_suffix(1);
  item.default_type = CutAt(text, "=").value_or("");
  const std::optional<std::string_view> attribute = CutAt(text, "(");
  item.type = text;
  item.is_variable = text != "any" && text != "index" && !DTypeNamed(text);
  item.type_attribute = attribute.value_or(item.is_variable ? text : "");
  return item;
}

std::vector<SignatureItem> ParseItems(std::string_view side) {
  std::vector<SignatureItem> items;
  items.reserve(1 + std::ranges::count(side, ','));
  for (absl::string_view text :
       absl::StrSplit(absl::string_view(side.data(), side.size()), ',', absl::SkipWhitespace())) {
    items.push_back(ParseItem(text));
  }
  return items;
}

// Only attributes tell where such lists end, so their op has to check them.
bool HasUnequalLists(std::span<const SignatureItem> items) {
  const auto first = std::ranges::find_if(items, &SignatureItem::is_list);
  return std::any_of(first, items.end(), [&](const SignatureItem& item) {
    return item.is_list && item.length_attribute != first->length_attribute;
  });
}

class Matcher {
 public:
  explicit Matcher(std::span<const std::pair<std::string, TypeSet>> constraints)
      : constraints_(constraints) {}

  absl::StatusOr<std::vector<bool>> MatchSide(std::span<const SignatureItem> items,
                                              std::string_view noun, std::span<const DType> types) {
    if (HasUnequalLists(items)) return std::vector<bool>(types.size());
    const std::optional<size_t> length = ListLengthOf(items, types.size());
    if (!length) {
      return InvalidArgument("cannot have ", types.size(), ' ', noun, types.size() == 1 ? "" : "s");
    }
    std::vector<bool> is_const;
    for (const SignatureItem& item : items) {
      for (size_t left = item.is_list ? *length : 1; left > 0; --left) {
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

absl::StatusOr<SignatureItems> ParseSignature(std::string_view signature) {
  const std::optional<std::string_view> results = CutAt(signature, "->");
  if (!results) return InvalidArgument("the op's signature \"", signature, "\" has no \"->\"");
  return SignatureItems{ParseItems(signature), ParseItems(*results)};
}

std::optional<size_t> ListLengthOf(std::span<const SignatureItem> items, size_t count) {
  const size_t lists = std::ranges::count_if(items, &SignatureItem::is_list);
  const size_t singles = items.size() - lists;
  if (count == singles) return 0;
  if (count < singles || lists == 0 || (count - singles) % lists != 0) return std::nullopt;
  return (count - singles) / lists;
}

absl::StatusOr<std::vector<bool>> MatchSignature(
    std::string_view signature, std::span<const std::pair<std::string, TypeSet>> constraints,
    std::span<const DType> input_types, std::span<const DType> output_types) {
  TENON_ASSIGN_OR_RETURN(const SignatureItems items, ParseSignature(signature));
  Matcher matcher(constraints);
  auto is_const = matcher.MatchSide(items.operands, "operand", input_types);
  absl::Status status = is_const.status();
  if (status.ok()) {
    status = matcher.MatchSide(items.results, "result", output_types).status();
  }
  if (!status.ok()) return InvalidArgument(status.message(), " (the op is \"", signature, "\")");
  return is_const;
}

}  // namespace tenon
