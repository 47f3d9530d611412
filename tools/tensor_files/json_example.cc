#include "tools/tensor_files/json_example.h"

#include <algorithm>
#include <iomanip>
#include <set>

#include "absl/strings/match.h"
#include "ops/features/example.h"
#include "protozero/pbf_writer.hpp"
#include "tools/tensor_files/json_tensor.h"

namespace tenon {
namespace {

using Kind = JsonValue::Kind;

// The fields of Example.features, of the entries in that, and of the values in a list.
constexpr uint32_t kFeaturesField = 1;
constexpr uint32_t kEntryField = 1;
constexpr uint32_t kKeyField = 1;
constexpr uint32_t kFeatureField = 2;
constexpr uint32_t kValueField = 1;

std::span<const JsonValue> ValuesOf(const JsonValue& feature) {
  return feature.kind == Kind::kArray ? std::span(feature.items) : std::span(&feature, 1);
}

bool IsFloat(const JsonValue& value) {
  return value.kind == Kind::kNumber &&
         value.text.find_first_not_of("-0123456789") != std::string_view::npos;
}

// A Feature message. Without values it has no type, so it suits a feature of any. If `dtype` is
// kInvalid, the values are strings or integers, as the first is.
absl::StatusOr<std::string> EncodeFeature(const JsonValue& feature, DType dtype) {
  const std::span<const JsonValue> values = ValuesOf(feature);
  if (values.empty()) return "";
  if (!kFeatureTypes.contains(dtype)) {
    const Kind kind = values.front().kind;
    dtype = kind == Kind::kString || kind == Kind::kObject ? DType::kString : DType::kInt64;
  }
  std::string list;
  protozero::pbf_writer writer(list);
  for (const JsonValue& value : values) {
    if (value.kind == Kind::kArray || value.kind == Kind::kNull || IsJsonExample(value)) {
      return InvalidArgument("expected a number or a string, but got ", value);
    }
    if (dtype == DType::kInt64 && value.kind == Kind::kBool) {
      writer.add_int64(kValueField, value.text == "true" ? 1 : 0);
      continue;
    }
    TENON_ASSIGN_OR_RETURN(const Tensor scalar, TensorFromJson(value, {.dtype = dtype}));
    if (dtype == DType::kString) {
      const std::string_view text = *scalar.data<std::string_view>();
      writer.add_bytes(kValueField, text.data(), text.size());
    } else if (dtype == DType::kFloat32) {
      writer.add_float(kValueField, *scalar.data<float>());
    } else {
      writer.add_int64(kValueField, *scalar.data<int64_t>());
    }
  }
  std::string message;
  protozero::pbf_writer(message).add_message(ListField(dtype), list);
  return message;
}

}  // namespace

bool IsJsonExample(const JsonValue& value) {
  return value.kind == Kind::kObject &&
         std::ranges::none_of(value.items, [](const JsonValue& item) {
           return absl::EqualsIgnoreCase({item.name.data(), item.name.size()}, "b64");
         });
}

ExampleWriter::ExampleWriter(std::span<const JsonValue* const> examples, FeatureTypes types)
    : types_(std::move(types)) {
  for (const JsonValue* example : examples) {
    for (const JsonValue& feature : example->items) {
      if (!std::ranges::any_of(ValuesOf(feature), IsFloat)) continue;
      DType& dtype = types_[std::string(feature.name)];
      if (dtype == DType::kInvalid) dtype = DType::kFloat32;
    }
  }
}

absl::StatusOr<std::string> ExampleWriter::Write(const JsonValue& example) const {
  std::string features;
  std::set<std::string_view> names;
  for (const JsonValue& feature : example.items) {
    const auto known = types_.find(feature.name);
    const DType dtype = known == types_.end() ? DType::kInvalid : known->second;
    const auto encoded = names.insert(feature.name).second ? EncodeFeature(feature, dtype)
                                                           : InvalidArgument("it is given twice");
    if (!encoded.ok()) return Annotate(encoded.status(), "feature ", std::quoted(feature.name));
    std::string entry;
    protozero::pbf_writer(entry).add_bytes(kKeyField, feature.name.data(), feature.name.size());
    protozero::pbf_writer(entry).add_message(kFeatureField, *encoded);
    protozero::pbf_writer(features).add_message(kEntryField, entry);
  }
  std::string message;
  protozero::pbf_writer(message).add_message(kFeaturesField, features);
  return message;
}

}  // namespace tenon
