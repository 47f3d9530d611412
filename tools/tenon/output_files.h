// Checking where a command will write, before it does any work.
#ifndef TENON_TOOLS_TENON_OUTPUT_FILES_H_
#define TENON_TOOLS_TENON_OUTPUT_FILES_H_

#include <string>
#include <vector>

#include "tools/tenon/options.h"

namespace tenon {

// Refuses an output whose folder is missing, or that would overwrite the model, a plugin, one of
// `inputs` or another output. Empty paths are skipped.
absl::Status CheckOutputs(const std::vector<std::string>& outputs, const ModelFlags& model,
                          std::vector<std::string> inputs = {});

// The files that `flags` name.
std::vector<std::string> PathsIn(const InputFlags& flags);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_OUTPUT_FILES_H_
