// numpy's .npy format, which holds one array.
#ifndef TENON_TOOLS_TENSOR_FILES_NPY_H_
#define TENON_TOOLS_TENSOR_FILES_NPY_H_

#include <string>
#include <string_view>

#include "tenon/tensor.h"

namespace tenon {

bool LooksLikeNpy(std::string_view bytes);

// Reads versions 1 to 3, in either byte order and either axis order. Unicode strings become UTF-8,
// and V2 is bfloat16. A file that is cut or garbled is kDataLoss.
absl::StatusOr<Tensor> ParseNpy(std::string_view bytes);

// A .npy file in two parts, so that numbers need no copy.
struct NpyFile {
  std::string header;
  Tensor elements;  // Its bytes follow the header.
};

// Refuses a string that ends in NUL, which numpy would take for padding.
absl::StatusOr<NpyFile> EncodeNpy(const Tensor& tensor);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_NPY_H_
