// The edges between the nodes of a GraphDef or of one of its functions.
#ifndef TENON_COMPILER_GRAPH_NODE_GRAPH_H_
#define TENON_COMPILER_GRAPH_NODE_GRAPH_H_

#include <compare>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "compiler/graph/protos.h"

namespace tenon::compiler {

// What a node's input names: "node", "node:1", in a function "node:result:1", or "^node".
struct TensorName {
  // The parts view `text`. What fits none of the forms is all taken for a node's name.
  static TensorName Of(std::string_view text);
  static TensorName Control(std::string_view node) { return {Of(node).node, {}, 0, true}; }

  friend auto operator<=>(const TensorName&, const TensorName&) = default;

  std::string_view node;
  std::string_view result;
  uint32_t index = 0;
  bool is_control = false;
};

// A node's op, by the name of its plain twin if it differs only in taking references.
std::string_view PlainOpOf(const proto::Node& node);
bool IsPlaceholder(const proto::Node& node);

class NodeGraph {
 public:
  using Nodes = google::protobuf::RepeatedPtrField<proto::Node>;

  // `nodes` must outlive the result.
  static absl::StatusOr<NodeGraph> Of(const Nodes& nodes);

  const Nodes& nodes() const { return *nodes_; }
  // The node's position; -1 if there is none of that name.
  int Find(std::string_view name) const;

  // The nodes that `roots` need, each after its inputs and otherwise as in the file. Nothing is
  // needed for a tensor that `is_fed`. A NextIteration comes before the Merge that reads it.
  absl::StatusOr<std::vector<int>> Needed(std::span<const TensorName> roots,
                                          absl::FunctionRef<bool(const TensorName&)> is_fed) const;

 private:
  absl::StatusOr<std::vector<int>> Visit(std::vector<int> roots,
                                         absl::FunctionRef<bool(const TensorName&)> is_fed) const;

  const Nodes* nodes_ = nullptr;
  absl::flat_hash_map<std::string_view, int> positions_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_NODE_GRAPH_H_
