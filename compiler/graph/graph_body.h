// Building a function's body from the nodes that its results need.
#ifndef TENON_COMPILER_GRAPH_GRAPH_BODY_H_
#define TENON_COMPILER_GRAPH_GRAPH_BODY_H_

#include <map>
#include <vector>

#include "compiler/graph/node_converter.h"

namespace tenon::compiler {

struct GraphCut {
  std::map<TensorName, mlir::Value> feeds;
  std::vector<TensorName> fetches;  // A control edge gives no result, but its node runs.
  bool in_function = false;
};

// Ends the function's block with the nodes' ops and a return. Their order honors control edges, so
// only TensorFlow 1's control flow needs a tf_executor.graph around them. Gives their positions.
absl::StatusOr<std::vector<int>> BuildBody(const NodeGraph& graph, const GraphCut& cut,
                                           NodeConverter& converter, FuncOp function);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_GRAPH_BODY_H_
