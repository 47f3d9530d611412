// A node is alive when all its inputs are, so its scope is the innermost of theirs. A node that
// computes nothing is placed as far out as its inputs allow. Otherwise the Switch and the constants
// that two conditionals on one predicate may share would tie them together.
#include "compiler/tf1/scopes.h"

#include "compiler/ir/constants.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "compiler/tf1/nodes.h"
#include "compiler/tf1/order.h"
#include "llvm/ADT/MapVector.h"

namespace tenon::compiler::tf1 {
namespace {

using tf_executor::ControlTriggerOp;
using tf_executor::DataOperands;
using tf_executor::EnterOp;
using tf_executor::ExitOp;
using tf_executor::GraphOp;
using tf_executor::IslandOp;
using tf_executor::LoopCondOp;
using tf_executor::MergeOp;
using tf_executor::SinkOp;
using tf_executor::SourceOp;
using tf_executor::SwitchNOp;
using tf_executor::SwitchOp;

// Later passes recurse into regions.
constexpr int kMaxNesting = 1000;

Scope* CommonScope(Scope* a, Scope* b) {
  while (a != b) {
    Scope*& deeper = a->depth > b->depth ? a : b;
    deeper = deeper->parent;
  }
  return a;
}

bool IsLoop(const Scope* fork) { return fork != nullptr && !fork->predicate; }

bool IsBodyFork(const Scope* fork) {
  return fork != nullptr && !IsLoop(fork) && llvm::isa<LoopCondOp>(fork->chooser);
}

bool IsEmptyIsland(mlir::Operation* node) {
  return llvm::isa<IslandOp>(node) && llvm::hasSingleElement(node->getRegion(0).front());
}

class ScopeFinder {
 public:
  explicit ScopeFinder(GraphOp graph) : graph_(graph), root_(&result_.scopes.emplace_back()) {}

  absl::StatusOr<ScopedGraph> Run() && {
    TENON_ASSIGN_OR_RETURN(OrderedNodes ordered, OrderNodes(graph_));
    for (auto& [name, enters] : ordered.enters) frames_[name].enters = std::move(enters);
    for (mlir::Operation* node : ordered.nodes) TENON_RETURN_IF_ERROR(Visit(node));
    for (const auto& [name, frame] : frames_) TENON_RETURN_IF_ERROR(CheckLoop(frame));
    for (mlir::Value fetched : DataOperands(&graph_.getBody()->back())) {
      if (Describe(fetched).alive == root_) continue;
      return InvalidArgument(
          PlaceOf(fetched.getLoc()),
          ": it cannot be fetched, since it lies inside a conditional or a loop");
    }
    for (auto [copy, original] : copies_) copy.replaceAllUsesWith(original);
    return std::move(result_);
  }

 private:
  struct Fact {
    Scope* alive = nullptr;  // Where the value is not dead; null if it always is.
    Scope* home = nullptr;   // Where it is computed: `alive`, or further out.
    int node = -1;           // What computes it, unless it comes from outside the graph.
  };

  struct Frame {
    std::vector<EnterOp> enters;
    bool is_open = false;
    Scope* loop = nullptr;  // Null if it is dead.
  };

  Fact Describe(mlir::Value value) const {
    const auto found = facts_.find(value);
    return found == facts_.end() ? Fact{root_, root_} : found->second;
  }

  mlir::Value OriginOf(mlir::Value value) const { return origins_.lookup_or(value, value); }

  void NoteCopy(mlir::Value copy, mlir::Value original) {
    const mlir::Value origin = OriginOf(original);
    origins_[copy] = origin;
    copies_.emplace_back(copy, origin);
  }

  // What holds for all of `inputs` together.
  absl::StatusOr<Fact> Combine(mlir::Operation* node, llvm::ArrayRef<mlir::Value> inputs) const {
    Fact all{root_, root_};
    for (mlir::Value input : inputs) {
      const Fact fact = Describe(input);
      if (fact.alive == nullptr) return Fact{};
      const Scope* common = CommonScope(all.alive, fact.alive);
      if (common == all.alive) {
        all.alive = fact.alive;
      } else if (common != fact.alive) {
        if (!common->sides.empty()) return Fact{};  // They lie on two sides of one fork.
        return Unstructured(node, "its inputs come from branches or loops that are not nested");
      }
      if (fact.home->depth > all.home->depth) all.home = fact.home;
    }
    return all;
  }

  // Puts the node in `scope`. Its results are as `fact` says.
  void Place(mlir::Operation* node, Scope* scope, Fact fact) {
    fact.node = static_cast<int>(result_.nodes.size());
    result_.nodes.push_back(node);
    scope->nodes.push_back(fact.node);
    for (mlir::Value input : InputsOf(node)) {
      const Fact from = Describe(input);
      if (from.node >= 0) CommonScope(from.home, scope)->edges.emplace_back(from.node, fact.node);
    }
    for (mlir::Value result : node->getResults()) facts_[result] = fact;
  }

  absl::Status Kill(mlir::Operation* node) {
    for (mlir::Value result : node->getResults()) facts_[result] = {};
    return absl::OkStatus();
  }

  absl::StatusOr<Scope*> AddFork(mlir::Operation* node, Scope* parent, mlir::Value predicate,
                                 size_t sides) {
    if (parent->depth >= 2 * kMaxNesting) {
      return At(node, InvalidArgument("control flow is nested more than ", kMaxNesting, " deep"));
    }
    const auto add = [&](Scope* outer) {
      return &result_.scopes.emplace_back(Scope{.parent = outer,
                                                .depth = outer->depth + 1,
                                                .side = static_cast<int>(outer->sides.size())});
    };
    Scope* fork = add(parent);
    fork->chooser = node;
    fork->predicate = predicate;
    while (fork->sides.size() < sides) fork->sides.push_back(add(fork));
    if (predicate) forks_[{parent, predicate, sides}] = fork;
    return fork;
  }

  absl::Status Visit(mlir::Operation* node) {
    if (auto source = llvm::dyn_cast<SourceOp>(node)) {
      if (llvm::all_of(source.getOutput().getUsers(), llvm::IsaPred<MergeOp>) &&
          source.getControl().use_empty()) {
        return absl::OkStatus();
      }
      return Unstructured(node, "only a Merge may follow it");
    }
    if (auto merge = llvm::dyn_cast<MergeOp>(node)) {
      return IsLoopVariable(merge) ? VisitVariable(merge) : VisitMerge(merge);
    }
    if (llvm::isa<ControlTriggerOp>(node)) return VisitTrigger(node);
    TENON_ASSIGN_OR_RETURN(const Fact fact, Combine(node, InputsOf(node)));
    if (fact.alive == nullptr) return Kill(node);
    if (auto enter = llvm::dyn_cast<EnterOp>(node)) return VisitEnter(enter, fact);
    if (llvm::isa<SwitchOp, SwitchNOp>(node)) return VisitSwitch(node, fact);
    if (llvm::isa<LoopCondOp>(node)) return VisitLoopCond(node, fact.alive);
    if (llvm::isa<ExitOp>(node)) return VisitExit(node, fact.alive);
    if (llvm::isa<SinkOp>(node)) sink_scopes_[node] = fact.alive;

    mlir::Operation* wrapped = WrappedBy(node);
    const bool copies = IsCopy(wrapped);
    if (copies) NoteCopy(node->getResult(0), wrapped->getOperand(0));
    Scope* scope = copies || Is(wrapped, "Const") || IsEmptyIsland(node) ? fact.home : fact.alive;
    Place(node, scope, {fact.alive, scope});
    return absl::OkStatus();
  }

  // It fires whether its inputs are dead or not, so it belongs to no branch.
  absl::Status VisitTrigger(mlir::Operation* node) {
    Scope* scope = root_;
    for (mlir::Value input : node->getOperands()) {
      Scope* alive = Describe(input).alive;
      while (alive != nullptr && alive->depth > scope->depth && !IsLoop(alive->parent) &&
             !IsBodyFork(alive->parent)) {
        alive = alive->parent->parent;
      }
      if (alive != nullptr && alive->depth > scope->depth) scope = alive;
    }
    Place(node, scope, {scope, scope});
    return absl::OkStatus();
  }

  // The side that a Switch must take, because its predicate is a constant or chose a branch
  // around it.
  static std::optional<size_t> KnownSide(mlir::Value predicate, size_t sides, const Scope* scope) {
    for (; scope->parent != nullptr; scope = scope->parent->parent) {
      if (scope->parent->predicate == predicate && scope->parent->sides.size() == sides) {
        return scope->side;
      }
    }
    if (mlir::Operation* wrapped = WrappedBy(predicate.getDefiningOp())) {
      predicate = wrapped->getResult(0);
    }
    if (!IsConstant(predicate)) return std::nullopt;
    const auto value =
        predicate.getDefiningOp()->getAttrOfType<mlir::DenseIntElementsAttr>("value");
    if (!value || value.getType().getRank() != 0) return std::nullopt;
    return value.getSplatValue<llvm::APInt>().getLimitedValue(sides - 1);
  }

  absl::Status VisitSwitch(mlir::Operation* node, const Fact& fact) {
    const mlir::ResultRange outputs = node->getResults().drop_back();
    const mlir::Value predicate = OriginOf(node->getOperand(1));
    const DType wanted = llvm::isa<SwitchOp>(node) ? DType::kBool : DType::kInt32;
    if (DTypeOf(predicate) != wanted) {
      return At(node, InvalidArgument("it chooses by ", DTypeOf(predicate), ", not ", wanted));
    }
    const std::optional<size_t> known = KnownSide(predicate, outputs.size(), fact.alive);
    Scope* fork = forks_.lookup({fact.alive, predicate, outputs.size()});
    if (!known && fork == nullptr) {
      TENON_ASSIGN_OR_RETURN(fork, AddFork(node, fact.alive, predicate, outputs.size()));
    }
    Place(node, fact.home, fact);
    for (const auto [side, output] : llvm::enumerate(outputs)) {
      NoteCopy(output, node->getOperand(0));
      if (!known) {
        facts_[output].alive = fork->sides[side];
      } else if (side != *known) {
        facts_[output] = {};
      }
    }
    return absl::OkStatus();
  }

  absl::Status VisitMerge(MergeOp merge) {
    llvm::SmallVector<mlir::OpOperand*> live;
    for (mlir::OpOperand& input : merge->getOpOperands().take_front(DataOperands(merge).size())) {
      if (Describe(input.get()).alive != nullptr) live.push_back(&input);
    }
    if (live.empty()) return Kill(merge);
    const Fact first = Describe(live.front()->get());
    if (live.size() == 1) {
      NoteCopy(merge.getResult(0), live.front()->get());
      result_.merged_inputs[merge] = {live.front()};
      Place(merge, first.home, first);
      return absl::OkStatus();
    }
    Scope* fork = first.alive->parent;
    llvm::SmallVector<mlir::OpOperand*, 2> by_side(fork == nullptr ? 0 : fork->sides.size());
    for (mlir::OpOperand* input : live) {
      const Scope* side = Describe(input->get()).alive;
      if (fork != nullptr && side->parent == fork) by_side[side->side] = input;
    }
    if (by_side.size() != live.size() || llvm::is_contained(by_side, nullptr) || IsBodyFork(fork)) {
      return Unstructured(merge, "its inputs are not one from each branch of a conditional");
    }
    result_.merged_inputs[merge] = by_side;
    Place(merge, fork, {fork->parent, fork->parent});
    return absl::OkStatus();
  }

  absl::Status VisitEnter(EnterOp enter, const Fact& fact) {
    Frame& frame = frames_[enter.getFrameNameAttr()];
    if (!std::exchange(frame.is_open, true)) {
      llvm::SmallVector<mlir::Value> inputs;
      for (EnterOp sibling : frame.enters) llvm::append_range(inputs, sibling.getInputs());
      TENON_ASSIGN_OR_RETURN(const Fact all, Combine(enter, inputs));
      if (all.alive != nullptr) {
        TENON_ASSIGN_OR_RETURN(frame.loop, AddFork(enter, all.alive, nullptr, 1));
      }
    }
    if (frame.loop == nullptr) return Kill(enter);
    if (!enter.getIsConstant() && !llvm::all_of(enter.getResult(0).getUsers(), IsLoopVariable)) {
      return Unstructured(enter, "it is not constant, so only a loop's Merge may follow it");
    }
    NoteCopy(enter.getResult(0), enter.getOperand(0));
    Place(enter, fact.home, {frame.loop->sides.front(), fact.home});
    return absl::OkStatus();
  }

  absl::Status VisitVariable(MergeOp merge) {
    const mlir::Value first = InputsOfVariable(merge).first;
    if (!first || !first.getDefiningOp<EnterOp>()) {
      return Unstructured(merge, "it does not join one Enter and one NextIteration");
    }
    Scope* head = Describe(first).alive;
    if (head == nullptr) return Kill(merge);
    if (!merge.getResult(1).use_empty()) return Unstructured(merge, "its value_index is read");
    head->parent->variables.push_back(merge);
    Place(merge, head, {head, head});
    return absl::OkStatus();
  }

  absl::Status VisitLoopCond(mlir::Operation* node, Scope* head) {
    Scope* loop = head->parent;
    if (!IsLoop(loop) || loop->body_fork != nullptr) {
      return Unstructured(node, "it is not the one condition of a loop");
    }
    loop->chooser = node;
    TENON_ASSIGN_OR_RETURN(loop->body_fork, AddFork(node, head, node->getResult(0), 2));
    Place(node, head, {head, head});
    return absl::OkStatus();
  }

  absl::Status VisitExit(mlir::Operation* node, Scope* side) {
    if (!IsBodyFork(side->parent) || side->side != 0) {
      return Unstructured(node, "it does not follow the false side of a loop's Switch");
    }
    Scope* loop = side->parent->parent->parent;
    Place(node, loop, {loop->parent, loop->parent});
    return absl::OkStatus();
  }

  absl::Status CheckLoop(const Frame& frame) const {
    const Scope* loop = frame.loop;
    if (loop == nullptr) return absl::OkStatus();
    if (loop->body_fork == nullptr) return Unstructured(loop->chooser, "its loop has no LoopCond");
    for (const MergeOp merge : loop->variables) {
      const SinkOp sink = InputsOfVariable(merge).sink;
      const Scope* scope = sink_scopes_.lookup(sink);
      if (scope != loop->body_fork->sides[1] && scope != loop->sides.front()) {
        return Unstructured(sink, "it does not run on every trip of its loop");
      }
    }
    return absl::OkStatus();
  }

  GraphOp graph_;
  ScopedGraph result_;
  Scope* root_;
  llvm::MapVector<mlir::StringAttr, Frame> frames_;
  llvm::DenseMap<std::tuple<Scope*, mlir::Value, size_t>, Scope*> forks_;
  llvm::DenseMap<mlir::Value, Fact> facts_;
  llvm::DenseMap<mlir::Value, mlir::Value> origins_;
  std::vector<std::pair<mlir::Value, mlir::Value>> copies_;
  llvm::DenseMap<mlir::Operation*, Scope*> sink_scopes_;
};

}  // namespace

absl::StatusOr<ScopedGraph> AssignScopes(GraphOp graph) { return ScopeFinder(graph).Run(); }

}  // namespace tenon::compiler::tf1
