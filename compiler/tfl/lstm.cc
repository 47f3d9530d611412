// The LSTM cell, and its loop over a sequence.
#include "compiler/tfl/lower.h"

namespace tenon::compiler::tfl {
namespace {

// Where the operands are. Each group has one for every gate, in the order of Gate.
enum Gate : uint8_t { kInputGate, kForgetGate, kCellGate, kOutputGate, kNumGates };
constexpr int kInputWeights = 1;
constexpr int kRecurrentWeights = 5;
constexpr int kPeepholes = 9;  // The cell gate has none.
constexpr int kBiases = 12;
constexpr int kProjectionWeights = 16;
constexpr int kProjectionBias = 17;
constexpr int kOutputState = 18;
constexpr int kCellState = 19;
constexpr int kNormWeights = 20;

struct State {
  mlir::Value output;
  mlir::Value cell;
};

// The gates' weights are joined, so that a step has one product for them all.
class Cell {
 public:
  static absl::Status Check(const Node& node) {
    if (node.num_operands() != kNormWeights && node.num_operands() != kNormWeights + kNumGates) {
      return InvalidArgument("cannot have ", node.num_operands(), " operands");
    }
    llvm::SmallVector<int> required = {kOutputState, kCellState};
    for (int gate = FirstGateOf(node); gate < kNumGates; ++gate) {
      required.append({kInputWeights + gate, kRecurrentWeights + gate, kBiases + gate});
      if (node[kNormWeights + kForgetGate]) required.push_back(kNormWeights + gate);
    }
    for (int operand : required) {
      if (!node[operand]) return InvalidArgument("operand ", operand, " must have a value");
    }
    return absl::OkStatus();
  }

  explicit Cell(Node& node)
      : node_(node),
        first_gate_(FirstGateOf(node)),
        normalizes_(node[kNormWeights + kForgetGate]),
        recurrent_(Join(kRecurrentWeights)) {}

  // The input's part of every gate. It does not depend on the state.
  mlir::Value Project(mlir::Value x) const {
    const mlir::Value sums =
        node_.Build("BatchMatMulV2", {x, Join(kInputWeights)}, {{"adj_y", true}});
    return normalizes_ ? sums : Add(sums, Join(kBiases));
  }

  absl::StatusOr<State> Step(mlir::Value projected, const State& state) const {
    const int count = kNumGates - first_gate_;
    const mlir::Value recurrent =
        node_.Flag("diagonal_recurrent_tensors")
            ? Mul(node_.Build("Tile", {state.output, node_.IntVector({1, count})}), recurrent_)
            : Dense(state.output, recurrent_);
    mlir::Operation* sums = node_.BuildOp("Split", {node_.IntScalar(1), Add(projected, recurrent)},
                                          {}, std::vector(count, DTypeOf(projected)));
    const auto sum_of = [&](Gate gate, mlir::Value cell) {
      return Complete(gate, sums->getResult(gate - first_gate_), cell);
    };
    const std::string activation = ActivationOf(node_);
    const mlir::Value forget = node_.Build("Sigmoid", sum_of(kForgetGate, state.cell));
    const mlir::Value input = first_gate_ == kInputGate
                                  ? node_.Build("Sigmoid", sum_of(kInputGate, state.cell))
                                  : node_.Build("Sub", {node_.Number(1, forget), forget});
    TENON_ASSIGN_OR_RETURN(const mlir::Value candidate,
                           Activate(node_, activation, sum_of(kCellGate, nullptr)));
    const mlir::Value cell =
        Limit("cell_clip", Add(Mul(forget, state.cell), Mul(input, candidate)));
    TENON_ASSIGN_OR_RETURN(mlir::Value output, Activate(node_, activation, cell));
    output = Mul(node_.Build("Sigmoid", sum_of(kOutputGate, cell)), output);
    if (node_[kProjectionWeights]) {
      output = Dense(output, node_[kProjectionWeights]);
      if (node_[kProjectionBias]) output = Add(output, node_[kProjectionBias]);
      output = Limit("proj_clip", output);
    }
    return State{output, cell};
  }

 private:
  // Without weights of its own, the input gate is what the forget gate leaves.
  static Gate FirstGateOf(const Node& node) {
    return node[kInputWeights + kInputGate] ? kInputGate : kForgetGate;
  }

  mlir::Value Add(mlir::Value a, mlir::Value b) const { return node_.Build("AddV2", {a, b}); }
  mlir::Value Mul(mlir::Value a, mlir::Value b) const { return node_.Build("Mul", {a, b}); }
  mlir::Value Dense(mlir::Value x, mlir::Value weights) const {
    return node_.Build("MatMul", {x, weights}, {{"transpose_b", true}});
  }
  mlir::Value Limit(llvm::StringRef attribute, mlir::Value x) const {
    const auto limit = static_cast<float>(node_.Float(attribute, 0));
    return limit > 0 ? Clip(node_, x, -limit, limit) : x;
  }

  mlir::Value Join(int group) const {
    Values parts;
    for (int gate = first_gate_; gate < kNumGates; ++gate) parts.push_back(node_[group + gate]);
    parts.push_back(node_.IntScalar(0));
    return node_.Build("ConcatV2", parts);
  }

  // Adds a gate's peephole on `cell`, and normalizes it.
  mlir::Value Complete(Gate gate, mlir::Value sum, mlir::Value cell) const {
    constexpr float kEpsilon = 1e-8f;
    const mlir::Value peephole = node_[kPeepholes + std::min<int>(gate, kCellGate)];
    if (cell && peephole) sum = Add(sum, Mul(cell, peephole));
    if (!normalizes_) return sum;
    const auto mean = [&](mlir::Value x) {
      return node_.Build("Mean", {x, node_.IntScalar(-1)}, {{"keep_dims", true}});
    };
    const mlir::Value centred = node_.Build("Sub", {sum, mean(sum)});
    const mlir::Value variance = mean(node_.Build("Square", centred));
    const mlir::Value normal =
        Mul(centred, node_.Build("Rsqrt", Add(variance, node_.Number(kEpsilon, variance))));
    return Add(Mul(normal, node_[kNormWeights + gate]), node_[kBiases + gate]);
  }

  Node& node_;
  Gate first_gate_;
  bool normalizes_;
  mlir::Value recurrent_;
};

// A converted model spells the zero state for a batch of one, whatever the input's batch.
State FirstState(Node& node, mlir::Value batch) {
  const auto for_batch = [&](mlir::Value state) {
    const mlir::Value sizes = node.Build("Pack", {batch, node.SizeOfAxis(state, 1)});
    return node.Build("BroadcastTo", {state, sizes});
  };
  return {for_batch(node[kOutputState]), for_batch(node[kCellState])};
}

// Starts one of a loop's regions, and has the node build inside it. Gives its tf.Yield.
mlir::Operation* Enter(Node& node, mlir::Operation* loop, int region) {
  mlir::Block& block = loop->getRegion(region).emplaceBlock();
  for (mlir::Type type : loop->getResultTypes()) block.addArgument(type, loop->getLoc());
  mlir::OperationState state(loop->getLoc(), "tf.Yield");
  mlir::Operation* yield = mlir::OpBuilder::atBlockEnd(&block).create(state);
  node.InsertBefore(yield);
  return yield;
}

}  // namespace

absl::StatusOr<mlir::Value> Lstm(Node& node) {
  if (node.Text("kernel_type", "FULL") != "FULL") return Unimplemented("with the basic kernel");
  TENON_RETURN_IF_ERROR(Cell::Check(node));
  const Cell cell(node);
  TENON_ASSIGN_OR_RETURN(const State next,
                         cell.Step(cell.Project(node[0]), {node[kOutputState], node[kCellState]}));
  return next.output;
}

absl::StatusOr<mlir::Value> SequenceLstm(Node& node) {
  TENON_RETURN_IF_ERROR(Cell::Check(node));
  // Found now, a bad activation does not leave half a loop.
  TENON_RETURN_IF_ERROR(Activate(node, ActivationOf(node), node[0]).status());
  const Cell cell(node);
  const Ints time_first = node.Flag("time_major") ? Ints{0, 1, 2} : Ints{1, 0, 2};
  const mlir::Value x = node.Transpose(node[0], time_first);
  const mlir::Value projected = cell.Project(x);
  const mlir::Value steps = node.SizeOfAxis(x, 0);
  const State first = FirstState(node, node.SizeOfAxis(x, 1));
  const mlir::Value item_shape = node.Build("Shape", first.output, {}, DType::kInt32);

  enum Carried : uint8_t { kStep, kOutput, kCell, kOutputs };
  mlir::OperationState state(node.op()->getLoc(), "tf.WhileRegion");
  state.addOperands({node.IntScalar(0), first.output, first.cell,
                     node.Build("TensorListReserve", {item_shape, steps}, {}, DType::kVariant)});
  for (mlir::Value initial : state.operands) {
    state.addTypes(TensorTypeOf(node.context(), DTypeOf(initial), std::nullopt));
  }
  state.addRegion();
  state.addRegion();
  mlir::Operation* loop = mlir::OpBuilder(node.op()).create(state);

  mlir::Operation* yield = Enter(node, loop, 0);
  yield->setOperands(
      node.Build("Less", {yield->getBlock()->getArgument(kStep), steps}, {}, DType::kBool));

  yield = Enter(node, loop, 1);
  const mlir::ValueRange carried = yield->getBlock()->getArguments();
  TENON_ASSIGN_OR_RETURN(
      const State next,
      cell.Step(node.Build("GatherV2", {projected, carried[kStep], node.IntScalar(0)}),
                {carried[kOutput], carried[kCell]}));
  yield->setOperands(
      {node.Build("AddV2", {carried[kStep], node.IntScalar(1)}), next.output, next.cell,
       node.Build("TensorListSetItem", {carried[kOutputs], carried[kStep], next.output})});

  node.InsertBefore(node.op());
  return node.Transpose(node.Build("TensorListStack", {loop->getResult(kOutputs), item_shape}, {},
                                   DTypeOf(first.output)),
                        time_first);
}

}  // namespace tenon::compiler::tfl
