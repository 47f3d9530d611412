// Turning single nodes into ops.
#ifndef TENON_COMPILER_GRAPH_NODE_CONVERTER_H_
#define TENON_COMPILER_GRAPH_NODE_CONVERTER_H_

#include <deque>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "compiler/graph/op_catalog.h"
#include "compiler/graph/tensor_protos.h"
#include "compiler/ir/functions.h"

namespace tenon::compiler {

// Which of a function's stateful nodes run though no result needs them. In TensorFlow that depends
// on the node that names the function.
enum class StatefulNodes : uint8_t {
  kListed,       // Those in control_ret: the function is lowered into Switches and Merges.
  kListedOrAll,  // All of them if control_ret is empty, as it is in old files: a PartitionedCall.
  kAll,
};

// A function of the graph's library that some node names. Its FuncOp has no body yet.
struct WantedFunction {
  const proto::Function* definition;
  FuncOp function;
  bool runs_all_stateful_nodes;
};

// Holds what the functions of one graph share. The messages must outlive it.
class NodeConverter {
 public:
  NodeConverter(const proto::Graph& graph, const proto::OpList& ops, mlir::ModuleOp module);

  OpCatalog& catalog() { return catalog_; }
  TensorDecoder& tensors() { return tensors_; }

  // A private function without a body. A name that is taken gets a suffix.
  FuncOp Declare(const std::string& name);

  // The name and attributes of the node's op.
  absl::StatusOr<mlir::OperationState> Convert(const proto::Node& node);

  // Whether it is known to have an effect, or calls a function that may.
  bool IsStateful(const proto::Node& node) const;

  // Converting a node adds the functions that it is the first to name.
  std::deque<WantedFunction>& wanted() { return wanted_; }

 private:
  using Attrs = google::protobuf::RepeatedPtrField<proto::Attr>;

  absl::StatusOr<mlir::Attribute> Convert(const proto::AttrValue& value, StatefulNodes runs);
  absl::StatusOr<mlir::Attribute> Convert(const proto::AttrValue::List& list, StatefulNodes runs);
  absl::StatusOr<mlir::Attribute> Convert(const proto::Tensor& tensor);
  absl::StatusOr<mlir::Attribute> Refer(const std::string& name, const Attrs& attributes,
                                        StatefulNodes runs);

  mlir::Builder builder_;
  mlir::SymbolTable symbols_;
  OpCatalog catalog_;
  TensorDecoder tensors_;
  std::unordered_map<std::string_view, const proto::Function*> library_;
  // By name, attributes, and whether all stateful nodes run.
  std::map<std::tuple<std::string, std::string, bool>, FuncOp> functions_;
  std::deque<proto::Function> instances_;
  size_t instance_bytes_ = 0;
  std::deque<WantedFunction> wanted_;
  llvm::DenseMap<const proto::Tensor*, mlir::Attribute> constants_;  // Signatures share them.
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_NODE_CONVERTER_H_
