// Tensors from JSON.
//
// A tensor is nested arrays of elements. An element is a number, true or false, a string,
// {"b64": "..."} for any bytes, or {"real": 1, "imag": 2}. A string may also be a tf.Example; see
// json_example.h.
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_TENSOR_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_TENSOR_H_

#include <span>
#include <string>

#include "tenon/signature.h"
#include "tenon/tensor.h"
#include "tools/tensor_files/feature_types.h"
#include "tools/tensor_files/json.h"

namespace tenon {

// Whether `value` is an object that stands for one element.
bool IsJsonElementObject(const JsonValue& value);

// A tensor of the type in `spec`. Numbers round to a float type, and must be exact in an integer
// one. The shape is the value's own: `spec` only supplies the sizes that an empty array hides.
absl::StatusOr<Tensor> TensorFromJson(const JsonValue& value, const TensorSpec& spec,
                                      const LazyFeatureTypes& feature_types = {});

// The same, for the array of `rows`.
absl::StatusOr<Tensor> TensorFromJsonRows(std::span<const JsonValue* const> rows,
                                          const TensorSpec& spec,
                                          const LazyFeatureTypes& feature_types = {});

// Names the entry at `index` of a row-major array: "[1][0]".
std::string PlaceOf(int64_t index, const Shape& shape);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_TENSOR_H_
