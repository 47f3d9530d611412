#include "api/batching_setting.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "tenon/builtin_ops.h"
#include "tenon/op_registry.h"

namespace tenon {
namespace {

// Visits an attribute's default, and gives `text` as a value of the same type.
struct ValueParser {
  using Parsed = absl::StatusOr<AttributeValue>;

  Parsed operator()(bool value) const {
    if (absl::SimpleAtob(text, &value)) return AttributeValue(value);
    return Refuse("true or false");
  }
  Parsed operator()(int64_t value) const {
    if (absl::SimpleAtoi(text, &value)) return AttributeValue(value);
    return Refuse("a whole number");
  }
  Parsed operator()(const std::vector<int64_t>&) const {
    std::vector<int64_t> list;
    const absl::string_view items = absl::StripSuffix(absl::StripPrefix(text, "["), "]");
    for (absl::string_view item : absl::StrSplit(items, absl::ByAnyChar(", "), absl::SkipEmpty())) {
      if (!absl::SimpleAtoi(item, &list.emplace_back())) return Refuse("a list such as 8,16,32");
    }
    return AttributeValue(list);
  }
  Parsed operator()(const auto&) const { return AttributeValue(std::string(text)); }

  absl::Status Refuse(const char* expected) const {
    return InvalidArgument("expected ", expected, ", but got '", text, "'");
  }

  absl::string_view text;
};

}  // namespace

absl::StatusOr<Attribute> ParseBatchingSetting(const std::string& setting) {
  const std::vector<absl::string_view> parts = absl::StrSplit(setting, absl::MaxSplits('=', 1));
  if (parts.size() < 2) return InvalidArgument("expected NAME=VALUE, but got '", setting, "'");
  const std::string name(absl::StripAsciiWhitespace(parts[0]));
  const std::shared_ptr<const OpDef> op = BuiltinOps().Find("BatchFunction");
  const auto& known = op->attributes();
  const auto def = std::ranges::find(known, name, &AttributeDef::name);
  absl::StatusOr<AttributeValue> value =
      std::visit(ValueParser{absl::StripAsciiWhitespace(parts[1])},
                 def == known.end() ? AttributeValue(std::string()) : def->default_value);
  if (!value.ok()) return Annotate(value.status(), name);
  return Attribute{name, *std::move(value)};
}

absl::StatusOr<Attributes> ParseBatchingSettings(std::span<const std::string> settings) {
  Attributes attributes;
  for (const std::string& setting : settings) {
    TENON_ASSIGN_OR_RETURN(Attribute attribute, ParseBatchingSetting(setting));
    std::erase_if(attributes, [&](const Attribute& old) { return old.name == attribute.name; });
    attributes.push_back(std::move(attribute));
  }
  return attributes;
}

}  // namespace tenon
