// Gives each conditional and loop of a graph an op with regions.
#include "compiler/ir/builder.h"
#include "compiler/tf1/nodes.h"
#include "compiler/tf1/scopes.h"
#include "compiler/tf1/steps.h"
#include "compiler/tf1/tf1.h"
#include "mlir/IR/IRMapping.h"

namespace tenon::compiler::tf1 {
namespace {

using tf_executor::DataOperands;
using tf_executor::GraphOp;
using tf_executor::IslandOp;
using tf_executor::LoopCondOp;
using tf_executor::MergeOp;
using tf_executor::SwitchOp;

// Moves ops out of the graph, whose emptied nodes stay until it is erased.
class GraphReplacer {
 public:
  GraphReplacer(GraphOp graph, const ScopedGraph& scoped, const std::vector<Step>& steps)
      : scoped_(scoped), steps_(steps), graph_(graph) {}

  absl::Status Run() {
    TENON_RETURN_IF_ERROR(EmitSide(steps_.back().sides.front(), graph_));
    graph_.replaceAllUsesWith(DataOperands(&graph_.getBody()->back()));
    graph_.erase();
    return absl::OkStatus();
  }

 private:
  absl::Status EmitSide(const std::vector<int>& side, mlir::Operation* before) {
    for (const int index : side) {
      const Step& step = steps_[index];
      if (step.fork == nullptr) {
        EmitNode(step.last_node, before);
      } else if (step.fork->body_fork != nullptr) {
        TENON_RETURN_IF_ERROR(EmitLoop(step, before));
      } else if (!llvm::isa<LoopCondOp>(step.fork->chooser)) {
        TENON_RETURN_IF_ERROR(EmitConditional(step, before));
      }
    }
    return absl::OkStatus();
  }

  void EmitNode(mlir::Operation* node, mlir::Operation* before) {
    if (const auto merged = scoped_.merged_inputs.find(node);
        merged != scoped_.merged_inputs.end() && !node->getResult(1).use_empty()) {
      node->getResult(1).replaceAllUsesWith(PositionOf(*merged->second.front(), before));
    }
    if (llvm::isa<LoopCondOp>(node)) node->getResult(0).replaceAllUsesWith(node->getOperand(0));
    auto island = llvm::dyn_cast<IslandOp>(node);
    if (!island || (IsCopy(WrappedBy(node)) && node->getResult(0).use_empty())) return;
    HoistBody(*island.getBody(), before);
    island.getOutputs().replaceAllUsesWith(DataOperands(&island.getBody()->back()));
  }

  static mlir::Value PositionOf(mlir::OpOperand& input, mlir::Operation* before) {
    return Builder(before).IntScalar(input.getOperandNumber());
  }

  absl::Status EmitConditional(const Step& step, mlir::Operation* before) {
    llvm::SmallVector<mlir::OpResult> merged;
    for (mlir::Operation* merge : step.ends) {
      for (mlir::OpResult result : merge->getResults().drop_back()) {
        if (!result.use_empty()) merged.push_back(result);
      }
    }
    mlir::Operation* chooser = step.fork->chooser;
    const bool is_if = llvm::isa<SwitchOp>(chooser);
    const Values results(merged.begin(), merged.end());
    Builder builder(before);
    builder.SetLocation(chooser->getLoc());
    mlir::Operation* op =
        builder.Create(is_if ? "IfRegion" : "CaseRegion", chooser->getOperand(1),
                       mlir::ValueRange(results).getTypes(), {}, step.sides.size());
    for (const auto [side, members] : llvm::enumerate(step.sides)) {
      mlir::Operation* yield = builder.OpenRegion(op->getRegion(is_if ? 1 - side : side));
      TENON_RETURN_IF_ERROR(EmitSide(members, yield));
      Values values;
      for (mlir::OpResult result : merged) {
        mlir::OpOperand& input = *scoped_.merged_inputs.at(result.getOwner())[side];
        values.push_back(result.getResultNumber() == 0 ? input.get() : PositionOf(input, yield));
      }
      yield->setOperands(values);
    }
    for (auto [old, result] : llvm::zip(merged, op->getResults())) old.replaceAllUsesWith(result);
    return absl::OkStatus();
  }

  absl::Status EmitLoop(const Step& step, mlir::Operation* before) {
    const Scope& scope = *step.fork;
    Values firsts;
    Values variables;
    for (MergeOp merge : scope.variables) {
      firsts.push_back(InputsOfVariable(merge).first);
      variables.push_back(merge.getResult(0));
    }
    Builder builder(before);
    builder.SetLocation(scope.chooser->getLoc());
    mlir::Operation* loop = builder.Create(
        "WhileRegion", firsts, mlir::ValueRange(variables).getTypes(), {}, /*num_regions=*/2);
    mlir::Operation* test = builder.OpenRegion(loop->getRegion(0), loop->getResultTypes());
    mlir::Operation* next = builder.OpenRegion(loop->getRegion(1), loop->getResultTypes());
    for (auto [variable, argument] : llvm::zip(variables, test->getBlock()->getArguments())) {
      argument.setLoc(variable.getLoc());
      variable.replaceAllUsesWith(argument);
    }
    TENON_RETURN_IF_ERROR(EmitSide(step.sides.front(), test));
    test->setOperands(scope.chooser->getOperand(0));
    for (const int index : step.sides.front()) {
      const Step& body = steps_[index];
      if (body.fork != scope.body_fork) continue;
      if (!body.sides[0].empty()) {
        return Unstructured(steps_[body.sides[0].front()].last_node,
                            "it lies between a loop's Switch and its Exit");
      }
      TENON_RETURN_IF_ERROR(EmitSide(body.sides[1], next));
    }
    for (MergeOp merge : scope.variables) {
      next->insertOperands(next->getNumOperands(), InputsOfVariable(merge).sink.getOperand(1));
    }
    for (mlir::Operation* exit : step.ends) {
      mlir::Value value = exit->getOperand(0);
      if (value.getParentBlock() == test->getBlock()) {
        const auto variable = llvm::dyn_cast<mlir::BlockArgument>(value);
        if (!variable) return Unstructured(exit, "its value is none of the loop's variables");
        value = loop->getResult(variable.getArgNumber());
      }
      exit->getResult(0).replaceAllUsesWith(value);
    }
    return CopyHeadIntoBody(loop);
  }

  // So far the body reads the condition's values. It gets copies of its own.
  static absl::Status CopyHeadIntoBody(mlir::Operation* loop) {
    mlir::Block& head = loop->getRegion(0).front();
    mlir::Region& body = loop->getRegion(1);
    mlir::IRMapping mapping;
    mapping.map(head.getArguments(), body.getArguments());
    auto builder = mlir::OpBuilder::atBlockBegin(&body.front());
    llvm::SmallVector<mlir::Operation*> copies;
    for (mlir::Operation& op : OpsBeforeYield(head)) copies.push_back(builder.clone(op, mapping));
    const auto redirect = [&](mlir::Value value) {
      value.replaceUsesWithIf(mapping.lookup(value), [&](mlir::OpOperand& use) {
        return body.isAncestor(use.getOwner()->getParentRegion());
      });
    };
    llvm::for_each(head.getArguments(), redirect);
    for (mlir::Operation& op : OpsBeforeYield(head)) llvm::for_each(op.getResults(), redirect);
    for (mlir::Operation* copy : llvm::reverse(copies)) {
      if (copy->use_empty()) {
        copy->erase();
      } else if (copy->getNumRegions() > 0 || EffectsOf(copy) != Effects::kNone) {
        return Unstructured(copy, "it has effects, and both a loop's condition and body read it");
      }
    }
    return absl::OkStatus();
  }

  const ScopedGraph& scoped_;
  const std::vector<Step>& steps_;
  GraphOp graph_;
};

}  // namespace

absl::Status FunctionalizeControlFlow(mlir::ModuleOp module) {
  std::vector<GraphOp> graphs;
  module.walk([&](GraphOp graph) { graphs.push_back(graph); });
  for (const GraphOp graph : graphs) {
    TENON_ASSIGN_OR_RETURN(const ScopedGraph scoped, AssignScopes(graph));
    TENON_ASSIGN_OR_RETURN(const std::vector<Step> steps, FormSteps(scoped));
    TENON_RETURN_IF_ERROR(GraphReplacer(graph, scoped, steps).Run());
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler::tf1
