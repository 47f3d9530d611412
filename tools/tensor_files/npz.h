// numpy's .npz format: a zip archive with a .npy file for each name.
#ifndef TENON_TOOLS_TENSOR_FILES_NPZ_H_
#define TENON_TOOLS_TENSOR_FILES_NPZ_H_

#include <span>
#include <string_view>
#include <vector>

#include "runtime/system/replace_file.h"
#include "tools/tensor_files/named_tensor.h"

namespace tenon {

bool LooksLikeNpz(std::string_view bytes);

// The arrays in the archive's order. An archive that is cut or fails a checksum is kDataLoss.
absl::StatusOr<std::vector<NamedTensor>> ParseNpz(std::string_view bytes);

// Uncompressed, as numpy.savez writes it. Equal tensors give equal bytes.
absl::Status WriteNpz(std::span<const NamedTensor> tensors, ByteSink write);

}  // namespace tenon

#endif  // TENON_TOOLS_TENSOR_FILES_NPZ_H_
