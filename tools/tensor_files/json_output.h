// Printing tensors as JSON, in the form that json_tensor.h reads.
#ifndef TENON_TOOLS_TENSOR_FILES_JSON_OUTPUT_H_
#define TENON_TOOLS_TENSOR_FILES_JSON_OUTPUT_H_

#include <iosfwd>
#include <span>

#include "tools/tensor_files/named_tensor.h"

namespace tenon {

// One object, with a line for each tensor. Numbers read back to the same values, and strings that
// are not UTF-8 are base64. After an error, nothing has been printed.
absl::Status PrintJson(std::span<const NamedTensor> tensors, std::ostream& out);

// The element at `index` of a tensor of kDataTypes.
void PrintJsonElement(const Tensor& tensor, int64_t index, std::ostream& out);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_JSON_OUTPUT_H_
