// JSON whose numbers stay text until the type that they are for is known.
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "tenon/status.h"

namespace tenon {

struct JsonValue {
  enum class Kind { kNull, kBool, kNumber, kString, kArray, kObject };

  // Null unless this is an object with such a member.
  const JsonValue* Find(std::string_view member) const;

  Kind kind = Kind::kNull;
  std::string_view name;         // Of an object's member.
  std::string_view text;         // A string's value, or another scalar's spelling.
  std::vector<JsonValue> items;  // Elements or members, in order.
};

// Prints a few words for a message: `1.5`, `the string "a"` or `an array of 3`.
std::ostream& operator<<(std::ostream& out, const JsonValue& value);

class JsonDocument {
 public:
  static constexpr size_t kMaxDepth = 64;

  // Takes UTF-8, UTF-16 or UTF-32. Allows NaN, Infinity, comments and trailing commas. An error
  // starts with `name`, the line and the column.
  static absl::StatusOr<JsonDocument> Parse(std::string_view bytes, std::string_view name);

  const JsonValue& root() const { return root_; }

 private:
  std::unique_ptr<std::string> text_;  // What the values view.
  JsonValue root_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_H_
