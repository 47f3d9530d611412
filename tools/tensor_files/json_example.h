// tf.Examples from JSON, as TensorFlow Serving's classify and regress requests spell them:
//
//   {"age": 31, "weight": 60.5, "tags": ["a", {"b64": "AAEC"}]}
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "tools/tensor_files/json.h"

namespace tenon {

// Any object is one, unless it looks like an attempt at {"b64": ...}.
bool IsJsonExample(const JsonValue& value);

class ExampleWriter {
 public:
  // A feature holds floats if any of `examples`, which must outlive this, spells one in it.
  explicit ExampleWriter(std::span<const JsonValue* const> examples);

  // Serializes one of them.
  absl::StatusOr<std::string> Write(const JsonValue& example) const;

 private:
  std::set<std::string_view> float_features_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_
