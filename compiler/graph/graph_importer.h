// Making functions of the parts of one GraphDef.
#ifndef TENON_COMPILER_GRAPH_GRAPH_IMPORTER_H_
#define TENON_COMPILER_GRAPH_GRAPH_IMPORTER_H_

#include <optional>
#include <string>
#include <vector>

#include "compiler/graph/node_converter.h"

namespace tenon::compiler {

// A tensor that callers feed or fetch.
struct Port {
  std::string name;    // For callers.
  std::string tensor;  // In the graph.
  // What a signature declares. Without them, the graph tells.
  proto::DataType dtype = proto::DT_INVALID;
  std::optional<PartialShape> shape;
  const proto::Tensor* default_value = nullptr;
  bool only_if_read = false;  // For an input: it is left out if no output needs it.
};

struct Subgraph {
  std::string name;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> targets;                          // Nodes that run for their effects.
  std::vector<std::pair<std::string, std::string>> strings;  // Tensors, and the text each is fed.
};

class GraphImporter {
 public:
  // The arguments must outlive the importer. `nodes` is of `graph`, and `ops` may be empty.
  GraphImporter(const proto::Graph& graph, const NodeGraph& nodes, const proto::OpList& ops,
                mlir::ModuleOp module)
      : graph_(graph), nodes_(nodes), module_(module), converter_(graph, ops, module) {}

  const NodeGraph& nodes() const { return nodes_; }

  // The types of the node's results, as far as its attributes tell. An unknown op has at least
  // `num_used`.
  absl::StatusOr<NodeResults> ResultsOf(const proto::Node& node, size_t num_used = 1);

  // After a failure the module has no such signature.
  absl::Status AddSignature(const Subgraph& subgraph);
  // They run at load, in the order in which they are added.
  absl::Status AddInitializer(const Subgraph& subgraph);

  // Like AddInitializer, for targets that may each fill a table. It keeps those whose table is in
  // use so far, and that need neither a checkpoint nor an input.
  absl::Status AddTableInitializer(Subgraph subgraph);

  // Imports the library's functions that the others reach.
  absl::Status Finish();

 private:
  absl::Status Build(const Subgraph& subgraph, FuncOp function);
  absl::Status Build(const WantedFunction& wanted);
  bool TakesUsedTable(const proto::Node& node) const;
  absl::StatusOr<mlir::Type> TypeOf(const Port& input);
  PartialShape ShapeInGraph(const proto::Node& node, size_t result) const;
  absl::Status Describe(const Subgraph& subgraph, FuncOp function);

  const proto::Graph& graph_;
  const NodeGraph& nodes_;
  mlir::ModuleOp module_;
  NodeConverter converter_;
  std::vector<FuncOp> initializers_;
  llvm::DenseSet<int> used_nodes_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_GRAPH_IMPORTER_H_
