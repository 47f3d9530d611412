// tf.Examples from JSON, as TensorFlow Serving's classify and regress requests spell them:
//
//   {"age": 31, "weight": 60.5, "tags": ["a", {"b64": "AAEC"}]}
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_

#include <span>
#include <string>

#include "tools/tensor_files/feature_types.h"
#include "tools/tensor_files/json.h"

namespace tenon {

// Any object is one, unless it looks like an attempt at {"b64": ...}.
bool IsJsonExample(const JsonValue& value);

class ExampleWriter {
 public:
  // A feature has its type in `types`. One that has none there goes by its spelling, and holds
  // floats if any of `examples` spells one in it.
  ExampleWriter(std::span<const JsonValue* const> examples, FeatureTypes types);

  // Serializes one of them.
  absl::StatusOr<std::string> Write(const JsonValue& example) const;

 private:
  FeatureTypes types_;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_EXAMPLE_H_
