// Which branch or loop each node of a graph with Switches and Merges belongs to.
#ifndef TENON_COMPILER_TF1_SCOPES_H_
#define TENON_COMPILER_TF1_SCOPES_H_

#include <deque>
#include <utility>
#include <vector>

#include "compiler/dialects/tf_executor.h"
#include "tenon/status.h"

namespace tenon::compiler::tf1 {

// Scopes form a tree in which forks and their sides alternate. The root is a side.
//
// A conditional is a fork with a side for each result of its Switches. A loop is a fork with one
// side, its head, which runs before every trip and once after the last. The head holds a fork on
// the loop's condition, whose true side is the body.
struct Scope {
  Scope* parent = nullptr;
  int depth = 0;
  int side = 0;  // Its position in its fork.

  // For a fork.
  std::vector<Scope*> sides;
  mlir::Operation* chooser = nullptr;  // One of its Switches, or a loop's LoopCond.
  mlir::Value predicate;               // As first computed, before any Identity.

  // For a loop.
  Scope* body_fork = nullptr;
  std::vector<tf_executor::MergeOp> variables;

  // Positions in ScopedGraph::nodes. A Merge or an Exit lies in its fork, and an edge in the
  // innermost scope that holds both of its ends.
  std::vector<int> nodes;
  std::vector<std::pair<int, int>> edges;
};

struct ScopedGraph {
  std::deque<Scope> scopes;             // Each comes after its parent.
  std::vector<mlir::Operation*> nodes;  // Without the dead ones; each comes after its inputs.
  // For a Merge that is no loop's variable: its live inputs, in the order of their sides.
  llvm::DenseMap<mlir::Operation*, llvm::SmallVector<mlir::OpOperand*, 2>> merged_inputs;
};

// Afterwards nodes read the values that Switches, Enters and Identities merely passed on.
absl::StatusOr<ScopedGraph> AssignScopes(tf_executor::GraphOp graph);

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_SCOPES_H_
