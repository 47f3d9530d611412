// The groups of flags that several commands share.
#ifndef TENON_TOOLS_TENON_OPTIONS_H_
#define TENON_TOOLS_TENON_OPTIONS_H_

#include <string>
#include <vector>

#include "tenon/compiler.h"
#include "tenon/model.h"
#include "tools/tenon/bench/batching_flags.h"
#include "tools/tenon/bench/model_service.h"

namespace tenon {

// Which model, and how to compile it if it is a source.
struct ModelFlags {
  std::string path;
  CompileOptions compile;            // Its `function` also picks the signature to run.
  std::vector<std::string> plugins;  // Their ops are in `compile` before a command executes.
};

struct InputFlags {
  std::vector<std::string> files;        // One for each request.
  std::vector<std::string> assignments;  // NAME=VALUE, added to every request.
};

struct RuntimeFlags {
  LoadOptions load;  // Its `batching` comes from the next.
  BatchingFlags batching;
  RequestSettings request;
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_OPTIONS_H_
