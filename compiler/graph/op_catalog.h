// Working out a node's results, which a GraphDef does not list.
#ifndef TENON_COMPILER_GRAPH_OP_CATALOG_H_
#define TENON_COMPILER_GRAPH_OP_CATALOG_H_

#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "compiler/graph/node_graph.h"
#include "mlir/IR/TypeRange.h"
#include "runtime/op_signature.h"

namespace tenon::compiler {

struct NodeResults {
  // The results that a function's nodes call by one name.
  struct Group {
    std::string_view name;
    size_t size = 0;
  };

  // Where the result is among `types`.
  std::optional<size_t> Find(const TensorName& tensor) const;

  llvm::SmallVector<mlir::Type, 1> types;  // Unranked tensors.
  llvm::SmallVector<Group, 1> groups;      // Empty for an op that nothing defines.
};

// Knows the ops that a file defines, those of the registry, and those that the compiler handles.
class OpCatalog {
 public:
  explicit OpCatalog(mlir::MLIRContext* context) : context_(context) {}

  // `op` must outlive the catalog.
  void Define(const proto::OpDef& op) { defined_[op.name()] = &op; }
  // Null unless the file defines it.
  const proto::OpDef* DefinitionOf(const proto::Node& node) const;

  // The node's attribute, else the default that the file gives; else null.
  const proto::AttrValue* AttributeOf(const proto::Node& node, std::string_view name) const;

  // `operands` is empty if their types are unknown. An op that nothing defines gets at least
  // `num_used` results of likely types, so that the import can go on and list all that is
  // unsupported.
  absl::StatusOr<NodeResults> ResultsOf(const proto::Node& node, mlir::TypeRange operands,
                                        size_t num_used);

 private:
  struct Rule;

  absl::StatusOr<NodeResults> Guess(const proto::Node& node, mlir::TypeRange operands,
                                    size_t num_used);
  absl::Status Apply(const Rule& rule, const proto::Node& node, NodeResults& results);
  absl::Status Append(mlir::Type type, int64_t count, NodeResults& results);
  mlir::Type TensorOf(proto::DataType type) const;

  mlir::MLIRContext* context_;
  std::unordered_map<std::string_view, const proto::OpDef*> defined_;
  int64_t results_in_lists_ = 0;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_OP_CATALOG_H_
