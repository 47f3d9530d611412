#include "compiler/tf1/steps.h"

#include "compiler/tf1/nodes.h"
#include "compiler/tf1/order.h"
#include "llvm/ADT/IntEqClasses.h"

namespace tenon::compiler::tf1 {
namespace {

using tf_executor::LoopCondOp;

// Works from the innermost scopes out, so each edge is looked at twice at most.
class Scheduler {
 public:
  explicit Scheduler(const ScopedGraph& graph) : graph_(graph) {
    for (mlir::Operation* node : graph.nodes) {
      AddStep({.last_node = node, .position = static_cast<int>(steps_.size())});
    }
  }

  absl::StatusOr<std::vector<Step>> Run() && {
    for (const Scope& scope : llvm::reverse(graph_.scopes)) {
      if (scope.sides.empty()) {
        TENON_RETURN_IF_ERROR(OrderSide(scope));
      } else {
        FormConstructs(scope);
      }
    }
    AddStep({.sides = {members_[&graph_.scopes.front()]}});
    return std::move(steps_);
  }

 private:
  int AddStep(Step step) {
    owners_.push_back(static_cast<int>(steps_.size()));
    numbers_.push_back(0);
    steps_.push_back(std::move(step));
    return owners_.back();
  }

  // The number, in the scope at hand, of the outermost step so far that holds the node.
  int NumberOf(int node) {
    while (owners_[node] != node) node = owners_[node] = owners_[owners_[node]];
    return numbers_[node];
  }

  absl::Status OrderSide(const Scope& side) {
    std::vector<int> members = std::move(members_[&side]);
    llvm::append_range(members, side.nodes);
    std::ranges::sort(members, {}, [&](int step) { return steps_[step].position; });
    for (const auto [number, step] : llvm::enumerate(members)) {
      numbers_[step] = static_cast<int>(number);
    }
    std::vector<std::pair<int, int>> edges;
    edges.reserve(side.edges.size());
    for (const auto& [from, to] : side.edges) edges.emplace_back(NumberOf(from), NumberOf(to));
    std::vector<int>& ordered = members_[&side] = {};
    for (const int number : SortByEdges(static_cast<int>(members.size()), edges)) {
      ordered.push_back(std::exchange(members[number], -1));
    }
    const auto stuck = llvm::find_if(members, [](int step) { return step >= 0; });
    if (stuck == members.end()) return absl::OkStatus();
    return Unstructured(steps_[*stuck].last_node, "a branch needs its own conditional's result");
  }

  void FormConstructs(const Scope& fork) {
    int count = 0;
    for (const Scope* side : fork.sides) {
      for (const int step : members_[side]) numbers_[step] = count++;
    }
    for (const int node : fork.nodes) numbers_[node] = count++;
    llvm::IntEqClasses groups(count);
    if (llvm::isa<LoopCondOp>(fork.chooser)) {
      for (int number = 1; number < count; ++number) groups.join(0, number);
    }
    const auto join_edges = [&](const Scope* scope) {
      for (const auto& [from, to] : scope->edges) groups.join(NumberOf(from), NumberOf(to));
    };
    join_edges(&fork);
    llvm::for_each(fork.sides, join_edges);
    groups.compress();

    const int first = static_cast<int>(steps_.size());
    for (unsigned i = 0; i < groups.getNumClasses(); ++i) {
      members_[fork.parent].push_back(
          AddStep({.fork = &fork, .sides = std::vector<std::vector<int>>(fork.sides.size())}));
    }
    const auto adopt = [&](int step) -> Step& {
      owners_[step] = first + static_cast<int>(groups[numbers_[step]]);
      Step& construct = steps_[owners_[step]];
      if (steps_[step].position >= construct.position) {
        construct.position = steps_[step].position;
        construct.last_node = steps_[step].last_node;
      }
      return construct;
    };
    for (const Scope* side : fork.sides) {
      for (const int step : members_[side]) adopt(step).sides[side->side].push_back(step);
    }
    for (const int node : fork.nodes) adopt(node).ends.push_back(graph_.nodes[node]);
  }

  const ScopedGraph& graph_;
  std::vector<Step> steps_;  // The nodes come first.
  std::vector<int> owners_;
  std::vector<int> numbers_;
  llvm::DenseMap<const Scope*, std::vector<int>> members_;  // The steps of each side.
};

}  // namespace

absl::StatusOr<std::vector<Step>> FormSteps(const ScopedGraph& graph) {
  return Scheduler(graph).Run();
}

}  // namespace tenon::compiler::tf1
