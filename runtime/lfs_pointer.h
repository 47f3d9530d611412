// The few lines of text that a clone without Git LFS has in place of a large file.
#ifndef TENON_RUNTIME_LFS_POINTER_H_
#define TENON_RUNTIME_LFS_POINTER_H_

#include <string_view>

#include "tenon/status.h"

namespace tenon {

inline constexpr std::string_view kLfsPointerStart = "version https://git-lfs";

// `start` is the beginning of the file that `name` stands for in the message.
inline absl::Status RefuseLfsPointer(std::string_view name, std::string_view start) {
  if (!start.starts_with(kLfsPointerStart)) return absl::OkStatus();
  return InvalidArgument(name,
                         " is a Git LFS pointer, not the file itself; `git lfs pull` gets that");
}

}  // namespace tenon

#endif  // TENON_RUNTIME_LFS_POINTER_H_
