// What the files of several tensors hold.
#ifndef TENON_TOOLS_TENSOR_FILES_NAMED_TENSOR_H_
#define TENON_TOOLS_TENSOR_FILES_NAMED_TENSOR_H_

#include <string>

#include "tenon/tensor.h"

namespace tenon {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_NAMED_TENSOR_H_
