#include "compiler/tf1/order.h"

#include <queue>

#include "compiler/tf1/nodes.h"

namespace tenon::compiler::tf1 {
namespace {

using tf_executor::EnterOp;

absl::Status CheckNode(mlir::Operation* node) {
  if (!node->isRegistered() || !llvm::isa<tf_executor::TfExecutorDialect>(node->getDialect())) {
    return At(node, Unimplemented("it is unsupported outside an island"));
  }
  const auto stays_in_graph = [&](mlir::OpOperand& use) {
    return llvm::isa<mlir::TensorType>(use.get().getType()) ||
           use.getOwner()->getParentOp() == node->getParentOp();
  };
  if (mlir::failed(node->getName().verifyInvariants(node)) ||
      !llvm::all_of(node->getUses(), stays_in_graph)) {
    return At(node, InvalidArgument("it has the wrong number or kind of edges"));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<int> SortByEdges(int count, const std::vector<std::pair<int, int>>& edges) {
  std::vector<llvm::SmallVector<int, 2>> followers(count);
  std::vector<int> awaited(count);
  for (const auto& [from, to] : edges) {
    followers[from].push_back(to);
    ++awaited[to];
  }
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < count; ++i) {
    if (awaited[i] == 0) ready.push(i);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int follower : followers[order.back()]) {
      if (--awaited[follower] == 0) ready.push(follower);
    }
  }
  return order;
}

absl::StatusOr<OrderedNodes> OrderNodes(tf_executor::GraphOp graph) {
  OrderedNodes result;
  std::vector<mlir::Operation*> nodes;
  llvm::DenseMap<mlir::Operation*, int> positions;
  for (mlir::Operation& node : graph.getBody()->without_terminator()) {
    TENON_RETURN_IF_ERROR(CheckNode(&node));
    if (auto enter = llvm::dyn_cast<EnterOp>(node)) {
      std::vector<EnterOp>& enters = result.enters[enter.getFrameNameAttr()];
      if (enters.empty()) nodes.push_back(nullptr);  // It stands for the frame.
      enters.push_back(enter);
    }
    positions[&node] = static_cast<int>(nodes.size());
    nodes.push_back(&node);
  }
  std::vector<std::pair<int, int>> edges;
  for (mlir::Operation* node : llvm::make_filter_range(nodes, std::identity())) {
    int target = positions[node];
    if (auto enter = llvm::dyn_cast<EnterOp>(node)) {
      target = positions[result.enters[enter.getFrameNameAttr()].front()] - 1;
      edges.emplace_back(target, positions[node]);
    }
    for (mlir::Value input : InputsOf(node)) {
      const auto source = positions.find(input.getDefiningOp());
      if (source != positions.end()) edges.emplace_back(source->second, target);
    }
  }
  const std::vector<int> order = SortByEdges(static_cast<int>(nodes.size()), edges);
  if (order.size() < nodes.size()) {
    return Unstructured(graph, "an Enter depends on the loop that it enters");
  }
  for (const int position : order) {
    if (nodes[position] != nullptr) result.nodes.push_back(nodes[position]);
  }
  return result;
}

}  // namespace tenon::compiler::tf1
