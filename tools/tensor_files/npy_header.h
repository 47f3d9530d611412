// The start of a .npy file, which describes the elements after it.
#ifndef TENON_TOOLS_TENSOR_FILES_NPY_HEADER_H_
#define TENON_TOOLS_TENSOR_FILES_NPY_HEADER_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "tenon/dtype.h"
#include "tenon/shape.h"
#include "tenon/status.h"

namespace tenon {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyHeader {
  DType dtype = DType::kInvalid;
  Shape shape;           // Valid.
  size_t item_size = 0;  // In bytes, and never 0.
  bool unicode = false;  // Strings are UTF-32, not bytes.
  bool big_endian = false;
  bool fortran_order = false;  // The first axis varies fastest.
};

// Removes the header from the front of `bytes`.
absl::StatusOr<NpyHeader> ConsumeNpyHeader(std::string_view& bytes);

// For little-endian elements of kDataTypes, in C order.
std::string FormatNpyHeader(DType dtype, const Shape& shape, size_t item_size);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_NPY_HEADER_H_
