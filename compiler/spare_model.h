// Keeping what we write off the model that it was made from.
#ifndef TENON_COMPILER_SPARE_MODEL_H_
#define TENON_COMPILER_SPARE_MODEL_H_

#include <string>

#include "tenon/compiler.h"

namespace tenon {

// Refuses an `output` that is the file of `source`, or a graph, checkpoint or asset of a
// SavedModel.
absl::Status CheckOutputSparesModel(const std::string& output, const ModelSource& source);

}  // namespace tenon

#endif  // TENON_COMPILER_SPARE_MODEL_H_
