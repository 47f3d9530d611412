#include "compiler/graph/node_graph.h"

#include <algorithm>

namespace tenon::compiler {

std::string_view PlainOpOf(const proto::Node& node) {
  constexpr std::pair<std::string_view, std::string_view> kTwins[] = {
      {"RefEnter", "Enter"},
      {"RefExit", "Exit"},
      {"RefIdentity", "Identity"},
      {"RefMerge", "Merge"},
      {"RefNextIteration", "NextIteration"},
      {"RefSwitch", "Switch"},
      {"HashTable", "HashTableV2"},
      {"InitializeTable", "InitializeTableV2"},
      {"InitializeTableFromTextFile", "InitializeTableFromTextFileV2"},
      {"LookupTableExport", "LookupTableExportV2"},
      {"LookupTableFind", "LookupTableFindV2"},
      {"LookupTableImport", "LookupTableImportV2"},
      {"LookupTableInsert", "LookupTableInsertV2"},
      {"LookupTableSize", "LookupTableSizeV2"},
      {"MutableHashTable", "MutableHashTableV2"},
      {"MutableHashTableOfTensors", "MutableHashTableOfTensorsV2"}};
  for (const auto& [op, plain] : kTwins) {
    if (node.op() == op) return plain;
  }
  return node.op();
}

bool IsPlaceholder(const proto::Node& node) {
  return node.op() == "Placeholder" || node.op() == "PlaceholderV2";
}

absl::StatusOr<NodeGraph> NodeGraph::Of(const Nodes& nodes) {
  NodeGraph graph;
  graph.nodes_ = &nodes;
  graph.positions_.reserve(nodes.size());
  for (int i = 0; i < nodes.size(); ++i) {
    if (!graph.positions_.emplace(nodes[i].name(), i).second) {
      return InvalidArgument("two nodes are called \"", nodes[i].name(), "\"");
    }
  }
  return graph;
}

int NodeGraph::Find(std::string_view name) const {
  const auto found = positions_.find(name);
  return found == positions_.end() ? -1 : found->second;
}

absl::StatusOr<std::vector<int>> NodeGraph::Needed(
    std::span<const TensorName> roots, absl::FunctionRef<bool(const TensorName&)> is_fed) const {
  std::vector<int> positions;
  for (const TensorName& root : roots) {
    if (is_fed(root)) continue;
    if (positions.emplace_back(Find(root.node)) < 0) {
      return NotFound("there is no node \"", root.node, "\"");
    }
  }
  TENON_ASSIGN_OR_RETURN(positions, Visit(std::move(positions), is_fed));
  // Where no edge orders a read and a write, the order in which they were made is the best guess.
  std::ranges::sort(positions);
  return Visit(std::move(positions), is_fed);
}

absl::StatusOr<std::vector<int>> NodeGraph::Visit(
    std::vector<int> roots, absl::FunctionRef<bool(const TensorName&)> is_fed) const {
  enum class State : uint8_t { kNew, kOpen, kDone };
  struct Frame {
    int node;
    int next_input;
  };
  std::vector<State> states(nodes_->size());
  std::vector<Frame> path;
  std::vector<int> order;
  const auto open = [&](int node) {
    if (states[node] != State::kNew) return;
    states[node] = State::kOpen;
    path.push_back({node, 0});
  };
  for (size_t next_root = 0; !path.empty() || next_root < roots.size();) {
    if (path.empty()) {
      open(roots[next_root++]);
      continue;
    }
    const proto::Node& node = nodes_->Get(path.back().node);
    if (path.back().next_input == node.input_size()) {
      states[order.emplace_back(path.back().node)] = State::kDone;
      path.pop_back();
      continue;
    }
    const TensorName input = TensorName::Of(node.input(path.back().next_input++));
    if (is_fed(input)) continue;
    const int producer = Find(input.node);
    if (producer < 0) {
      return InvalidArgument("node \"", node.name(), "\" reads \"", input.node,
                             "\", but there is no such node");
    }
    if (PlainOpOf(node) == "NextIteration") {
      roots.push_back(producer);
    } else if (states[producer] == State::kOpen) {
      return InvalidArgument("node \"", node.name(), "\" depends on itself");
    } else {
      open(producer);
    }
  }
  return order;
}

}  // namespace tenon::compiler
