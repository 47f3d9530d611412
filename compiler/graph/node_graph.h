// The edges between the nodes of a GraphDef or of one of its functions.
#ifndef TENON_COMPILER_GRAPH_NODE_GRAPH_H_
#define TENON_COMPILER_GRAPH_NODE_GRAPH_H_

#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "compiler/graph/protos.h"
#include "compiler/graph/tensor_name.h"

namespace tenon::compiler {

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
