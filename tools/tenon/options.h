// The groups of flags that several commands share.
#ifndef TENON_TOOLS_TENON_OPTIONS_H_
#define TENON_TOOLS_TENON_OPTIONS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/time/clock.h"
#include "tenon/compiler.h"
#include "tenon/model.h"

namespace tenon {

// Which model, and how to compile it if it is a source.
struct ModelFlags {
  std::string path;
  CompileOptions compile;  // Its `function` also picks the signature to run.
};

struct InputFlags {
  std::vector<std::string> files;        // One for each request.
  std::vector<std::string> assignments;  // NAME=VALUE, added to every request.
};

struct RuntimeFlags {
  LoadOptions load;
  std::optional<absl::Duration> timeout;

  // For a request that starts now.
  RunOptions StartRequest() const {
    return timeout ? RunOptions{.deadline = absl::Now() + *timeout} : RunOptions{};
  }
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_OPTIONS_H_
