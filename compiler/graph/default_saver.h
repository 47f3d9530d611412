// Restoring the variables of a meta graph that has no saver, as a TensorFlow 1 Hub module.
#ifndef TENON_COMPILER_GRAPH_DEFAULT_SAVER_H_
#define TENON_COMPILER_GRAPH_DEFAULT_SAVER_H_

#include "compiler/graph/protos.h"

namespace tenon::compiler {

// Adds the saver that TensorFlow's loader would: it restores each global variable under its node's
// name, and a partition as a slice of its whole.
absl::Status AddDefaultSaver(proto::MetaGraph& graph);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_DEFAULT_SAVER_H_
