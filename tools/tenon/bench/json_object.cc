#include "tools/tenon/bench/json_object.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/text.h"

namespace tenon {

JsonObject& JsonObject::Count(std::string_view key, int64_t value) {
  return Add(key, std::to_string(value));
}

JsonObject& JsonObject::Number(std::string_view key, std::optional<double> value, int decimals) {
  return Add(key,
             value && std::isfinite(*value) ? absl::StrFormat("%.*f", decimals, *value) : "null");
}

JsonObject& JsonObject::Text(std::string_view key, std::string_view text) {
  return Add(key, JsonString(text));
}

JsonObject& JsonObject::Object(std::string_view key, const std::optional<JsonObject>& object) {
  return Add(key, object ? object->ToString() : "null");
}

JsonObject& JsonObject::List(std::string_view key, const std::vector<JsonObject>& objects) {
  const auto append = [](std::string* out, const JsonObject& object) { *out += object.ToString(); };
  return Add(key, '[' + absl::StrJoin(objects, ", ", append) + ']');
}

JsonObject& JsonObject::Add(std::string_view key, const std::string& json) {
  absl::StrAppendFormat(&members_, "%s%s: %s", members_.empty() ? "" : ", ", JsonString(key), json);
  return *this;
}

}  // namespace tenon
