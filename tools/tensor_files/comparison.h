// Comparing a model's outputs with the expected ones.
#ifndef TENON_TOOLS_TENSOR_FILES_COMPARISON_H_
#define TENON_TOOLS_TENSOR_FILES_COMPARISON_H_

#include <iosfwd>
#include <span>

#include "tools/tensor_files/named_tensor.h"

namespace tenon {

// Prints a line for each output, and fails unless those that `expected` names, or numbers as
// "arr_N", match. A float x matches y if |x - y| <= tolerance * (1 + |y|), or if both are NaN.
// Anything else has to be equal.
absl::Status CompareOutputs(std::span<const NamedTensor> outputs,
                            std::span<const NamedTensor> expected, double tolerance,
                            std::ostream& out);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_COMPARISON_H_
