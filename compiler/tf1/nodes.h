// Small questions about graphs with control flow.
#ifndef TENON_COMPILER_TF1_NODES_H_
#define TENON_COMPILER_TF1_NODES_H_

#include <string_view>

#include "compiler/dialects/tf_executor.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"

namespace tenon::compiler::tf1 {

// The op of an island that holds just one and yields its one result; else null.
inline mlir::Operation* WrappedBy(mlir::Operation* node) {
  auto island = llvm::dyn_cast_if_present<tf_executor::IslandOp>(node);
  if (!island || !llvm::hasNItems(*island.getBody(), 2)) return nullptr;
  mlir::Operation* op = &island.getBody()->front();
  const bool is_yielded = llvm::equal(op->getResults(), island.getBody()->back().getOperands());
  return is_yielded && op->getNumResults() == 1 ? op : nullptr;
}

// A placeholder that is still in the graph is not fed, so it has its default.
inline bool IsCopy(mlir::Operation* op) {
  return IsAnyOf(op, {"Identity", "PlaceholderWithDefault"}) && op->getNumOperands() == 1;
}

inline bool IsBackEdge(mlir::Value value) {
  return llvm::isa_and_present<tf_executor::SourceOp>(value.getDefiningOp());
}

// Whether the node is the Merge of one of a loop's variables.
inline bool IsLoopVariable(mlir::Operation* node) {
  return llvm::isa<tf_executor::MergeOp>(node) && llvm::any_of(node->getOperands(), IsBackEdge);
}

// A loop variable's value on the first trip, and the Sink that takes the next. Null unless the
// Merge has just these two.
struct VariableInputs {
  mlir::Value first;
  tf_executor::SinkOp sink;
};
inline VariableInputs InputsOfVariable(mlir::Operation* merge) {
  const mlir::OperandRange inputs = tf_executor::DataOperands(merge);
  if (inputs.size() != 2) return {};
  const bool is_swapped = IsBackEdge(inputs[0]);
  auto source = inputs[is_swapped ? 0 : 1].getDefiningOp<tf_executor::SourceOp>();
  if (!source) return {};
  return {inputs[is_swapped ? 1 : 0],
          llvm::cast<tf_executor::SinkOp>(*source.getToken().user_begin())};
}

// The refusal of control flow that tf.cond and tf.while_loop would not have built.
inline absl::Status Unstructured(mlir::Operation* node, std::string_view reason) {
  return At(node, Unimplemented("this control flow is unsupported: ", reason));
}

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_NODES_H_
