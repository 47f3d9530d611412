// Putting the nodes of a graph with loops in order.
#ifndef TENON_COMPILER_TF1_ORDER_H_
#define TENON_COMPILER_TF1_ORDER_H_

#include <utility>
#include <vector>

#include "compiler/dialects/tf_executor.h"
#include "llvm/ADT/MapVector.h"
#include "tenon/status.h"

namespace tenon::compiler::tf1 {

// The numbers below `count`, lowest first as far as `edges` allow. Those on or after a cycle are
// missing.
std::vector<int> SortByEdges(int count, const std::vector<std::pair<int, int>>& edges);

struct OrderedNodes {
  // Each comes after its inputs. A loop's scope depends on all its Enters, so their inputs come
  // before any of them.
  std::vector<mlir::Operation*> nodes;
  llvm::MapVector<mlir::StringAttr, std::vector<tf_executor::EnterOp>> enters;  // By frame.
};

// It also checks that each node has the edges that its op should.
absl::StatusOr<OrderedNodes> OrderNodes(tf_executor::GraphOp graph);

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_ORDER_H_
