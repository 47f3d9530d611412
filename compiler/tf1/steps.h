// Gathering the nodes of each fork into constructs, and ordering what each side then holds.
#ifndef TENON_COMPILER_TF1_STEPS_H_
#define TENON_COMPILER_TF1_STEPS_H_

#include <vector>

#include "compiler/tf1/scopes.h"

namespace tenon::compiler::tf1 {

// A node, or a construct: a loop, or those nodes of a conditional's fork that edges connect.
// Conditionals on one predicate share a fork, and one may need the other's results.
struct Step {
  mlir::Operation* last_node = nullptr;
  int position = 0;                     // That of the last node.
  const Scope* fork = nullptr;          // Null for a node.
  std::vector<std::vector<int>> sides;  // The steps of each, in order.
  std::vector<mlir::Operation*> ends;   // Its Merges or Exits.
};

// The last step stands for the whole graph, and has one side. Steps point into `graph`.
absl::StatusOr<std::vector<Step>> FormSteps(const ScopedGraph& graph);

}  // namespace tenon::compiler::tf1

#endif  // TENON_COMPILER_TF1_STEPS_H_
