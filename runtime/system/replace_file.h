// Writing a file so that a failure leaves the old one as it was.
#ifndef TENON_RUNTIME_SYSTEM_REPLACE_FILE_H_
#define TENON_RUNTIME_SYSTEM_REPLACE_FILE_H_

#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "tenon/status.h"

namespace tenon {

// Takes the next bytes of a file.
using ByteSink = absl::FunctionRef<absl::Status(std::string_view)>;

// Gives `path` the bytes that `produce` hands to its sink: all of them in one step, or none.
// A symbolic link is followed, and an existing file keeps its permissions. A pipe or a device
// cannot be replaced, so it is written to.
absl::Status ReplaceFile(const std::string& path,
                         absl::FunctionRef<absl::Status(ByteSink)> produce);

}  // namespace tenon

#endif  // TENON_RUNTIME_SYSTEM_REPLACE_FILE_H_
