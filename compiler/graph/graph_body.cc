#include "compiler/graph/graph_body.h"

#include "compiler/dialects/tf_executor.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/resources.h"

namespace tenon::compiler {
namespace {

bool IsExecutorOp(std::string_view op) {
  return llvm::is_contained<std::string_view>({"Switch", "_SwitchN", "Merge", "Enter", "Exit",
                                               "LoopCond", "NextIteration", "ControlTrigger"},
                                              op);
}

absl::Status VerifyNodes(mlir::Operation* graph) {
  for (mlir::Operation& node : graph->getRegion(0).front().without_terminator()) {
    if (llvm::isa<tf_executor::IslandOp>(node)) continue;
    if (mlir::failed(node.getName().verifyInvariants(&node))) {
      return At(&node, InvalidArgument("its inputs or attributes do not fit the op"));
    }
  }
  return absl::OkStatus();
}

class BodyBuilder {
 public:
  BodyBuilder(const NodeGraph& graph, const GraphCut& cut, NodeConverter& converter,
              mlir::MLIRContext* context)
      : graph_(graph),
        cut_(cut),
        converter_(converter),
        builder_(context),
        control_(tf_executor::ControlType::get(context)) {}

  absl::StatusOr<std::vector<int>> Build(FuncOp function) {
    TENON_ASSIGN_OR_RETURN(
        std::vector<int> order,
        graph_.Needed(cut_.fetches, [&](const TensorName& tensor) { return IsFed(tensor); }));
    built_.reserve(order.size());
    for (const TensorName& fetch : cut_.fetches) NoteUse(fetch);
    for (const int node : order) {
      for (const std::string& input : NodeAt(node).input()) NoteUse(TensorName::Of(input));
    }
    has_control_flow_ =
        llvm::any_of(order, [&](int node) { return IsExecutorOp(PlainOpOf(NodeAt(node))); });
    mlir::OperationState graph(function.getLoc(), tf_executor::GraphOp::getOperationName());
    builder_.setInsertionPointToEnd(has_control_flow_ ? &graph.addRegion()->emplaceBlock()
                                                      : &function.front());
    for (const int node : order) TENON_RETURN_IF_ERROR(Blame(node, AddNode(node)));
    for (const int node : order) {
      if (PlainOpOf(NodeAt(node)) != "NextIteration") continue;
      TENON_RETURN_IF_ERROR(Blame(node, AddBackEdge(node)));
    }
    Inputs fetched;
    for (const TensorName& fetch : cut_.fetches) TENON_RETURN_IF_ERROR(Resolve(fetch, fetched));
    if (has_control_flow_) {
      tf_executor::FetchOp::create(builder_, function.getLoc(), fetched.All());
      graph.addTypes(mlir::ValueRange(fetched.values).getTypes());
      builder_.setInsertionPointToEnd(&function.front());
      mlir::Operation* built = builder_.create(graph);
      TENON_RETURN_IF_ERROR(VerifyNodes(built));
      fetched.values = built->getResults();
    }
    mlir::func::ReturnOp::create(builder_, function.getLoc(), fetched.values);
    UpdateType(function);
    return order;
  }

 private:
  struct Built {
    size_t num_used = 0;
    NodeResults results;
    mlir::Operation* op = nullptr;  // With control flow, its last result is its control edge.
  };

  struct Inputs {
    llvm::SmallVector<mlir::Value> All() const {
      llvm::SmallVector<mlir::Value> all = values;
      all.append(controls);
      return all;
    }

    llvm::SmallVector<mlir::Value> values;
    llvm::SmallVector<mlir::Value> controls;
  };

  const proto::Node& NodeAt(int node) const { return graph_.nodes()[node]; }

  absl::Status Blame(int node, const absl::Status& status) const {
    if (status.ok()) return status;
    return Annotate(status, "node \"", NodeAt(node).name(), "\": tf.", NodeAt(node).op());
  }

  // As in TensorFlow, a control edge makes a fed node run, unless that is a placeholder.
  bool IsFed(const TensorName& tensor) const {
    if (!tensor.is_control) return cut_.feeds.contains(tensor);
    if (!cut_.feeds.contains({tensor.node})) return false;
    const int node = graph_.Find(tensor.node);
    return node < 0 || NodeAt(node).op().starts_with("Placeholder");
  }

  void NoteUse(const TensorName& tensor) {
    if (tensor.is_control || IsFed(tensor)) return;
    size_t& num_used = built_[graph_.Find(tensor.node)].num_used;
    num_used = std::max(num_used, size_t{tensor.index} + 1);
  }

  absl::Status Resolve(const TensorName& tensor, Inputs& inputs) {
    if (IsFed(tensor)) {
      if (!tensor.is_control) inputs.values.push_back(cut_.feeds.at(tensor));
      return absl::OkStatus();
    }
    const Built& producer = built_[graph_.Find(tensor.node)];
    if (tensor.is_control) {
      if (has_control_flow_) inputs.controls.push_back(producer.op->getResults().back());
    } else if (const std::optional<size_t> position = producer.results.Find(tensor)) {
      inputs.values.push_back(producer.op->getResult(*position));
    } else {
      return InvalidArgument("node \"", tensor.node, "\" has no result ", tensor.result,
                             tensor.result.empty() ? "" : ":", tensor.index);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Inputs> InputsOf(const proto::Node& node) {
    Inputs inputs;
    for (const std::string& input : node.input()) {
      TENON_RETURN_IF_ERROR(Resolve(TensorName::Of(input), inputs));
    }
    return inputs;
  }

  absl::Status AddNode(int position) {
    const proto::Node& node = NodeAt(position);
    const std::string_view op = PlainOpOf(node);
    if (IsPlaceholder(node)) return InvalidArgument("it is needed, but nothing feeds it");
    Inputs inputs;
    if (op != "NextIteration") {
      TENON_ASSIGN_OR_RETURN(inputs, InputsOf(node));
    }
    Built& built = built_[position];
    TENON_ASSIGN_OR_RETURN(
        built.results,
        converter_.catalog().ResultsOf(node, mlir::ValueRange(inputs.values), built.num_used));
    TENON_ASSIGN_OR_RETURN(mlir::OperationState state, converter_.Convert(node));
    state.addTypes(built.results.types);
    if (IsExecutorOp(op)) {
      built.op = AddExecutorOp(op, state, inputs);
    } else {
      built.op = AddTfOp(state, inputs);
    }
    return absl::OkStatus();
  }

  // Each signature gets its own copy of a graph's node, and all of them have to reach one resource.
  mlir::Operation* Named(mlir::Operation* op) const {
    if (!cut_.in_function && MakesUnnamedResource(op)) {
      const bool is_table = op->hasAttr("key_dtype");  // Unlike a variable, it is private.
      NameResource(op, (is_table ? "_node/" : "") + UserNameOf(op->getLoc()));
    }
    return op;
  }

  mlir::Operation* AddTfOp(mlir::OperationState& state, const Inputs& inputs) {
    const auto value = llvm::dyn_cast_if_present<mlir::TypedAttr>(state.attributes.get("value"));
    if (state.name.getStringRef() == "tf.Const" && state.types.size() == 1 && value &&
        llvm::isa<mlir::TensorType>(value.getType())) {
      state.types[0] = value.getType();
    }
    state.addOperands(inputs.values);
    if (!has_control_flow_) return Named(builder_.create(state));
    mlir::OperationState island(state.location, tf_executor::IslandOp::getOperationName(),
                                inputs.controls, state.types);
    island.addTypes(control_);
    auto inside = mlir::OpBuilder(builder_.getContext());
    inside.setInsertionPointToEnd(&island.addRegion()->emplaceBlock());
    tf_executor::YieldOp::create(inside, state.location, Named(inside.create(state))->getResults());
    return builder_.create(island);
  }

  mlir::Operation* AddExecutorOp(std::string_view op, const mlir::OperationState& state,
                                 const Inputs& inputs) {
    const bool is_source = op == "NextIteration";
    mlir::OperationState executor(state.location,
                                  Cat("tf_executor.", op, is_source ? ".Source" : ""), inputs.All(),
                                  state.types);
    if (is_source) executor.addTypes(tf_executor::TokenType::get(builder_.getContext()));
    executor.addTypes(control_);
    for (const char* name : {"frame_name", "is_constant", "parallel_iterations", "num_outs"}) {
      if (const mlir::Attribute value = state.attributes.get(name)) {
        executor.addAttribute(name, value);
      }
    }
    return builder_.create(executor);
  }

  absl::Status AddBackEdge(int position) {
    TENON_ASSIGN_OR_RETURN(Inputs inputs, InputsOf(NodeAt(position)));
    mlir::Operation* source = built_[position].op;
    inputs.values.insert(inputs.values.begin(), source->getResult(source->getNumResults() - 2));
    builder_.create(source->getLoc(), builder_.getStringAttr("tf_executor.NextIteration.Sink"),
                    inputs.All());
    return absl::OkStatus();
  }

  const NodeGraph& graph_;
  const GraphCut& cut_;
  NodeConverter& converter_;
  mlir::OpBuilder builder_;
  mlir::Type control_;
  bool has_control_flow_ = false;
  llvm::DenseMap<int, Built> built_;  // By position, which one signature of many seldom fills.
};

}  // namespace

absl::StatusOr<std::vector<int>> BuildBody(const NodeGraph& graph, const GraphCut& cut,
                                           NodeConverter& converter, FuncOp function) {
  return BodyBuilder(graph, cut, converter, function.getContext()).Build(function);
}

}  // namespace tenon::compiler
