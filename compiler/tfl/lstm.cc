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

  State Step(mlir::Value projected, const State& state) const {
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
    const Activation activation = ActivationOf(node_);
    const mlir::Value forget = node_.Build("Sigmoid", sum_of(kForgetGate, state.cell));
    const mlir::Value input = first_gate_ == kInputGate
                                  ? node_.Build("Sigmoid", sum_of(kInputGate, state.cell))
                                  : node_.Build("Sub", {node_.Number(1, forget), forget});
    const mlir::Value candidate = activation.Apply(node_, sum_of(kCellGate, nullptr));
    const mlir::Value cell =
        Limit("cell_clip", Add(Mul(forget, state.cell), Mul(input, candidate)));
    mlir::Value output = activation.Apply(node_, cell);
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
    return node_.Concat(parts);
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

// `yes()` if the scalar `condition` holds, and else `no`.
mlir::Value Choose(Node& node, mlir::Value condition, absl::FunctionRef<mlir::Value()> yes,
                   mlir::Value no) {
  const mlir::Type type = TensorTypeOf(node.context(), DTypeOf(no), std::nullopt);
  mlir::Operation* choice = node.Create("IfRegion", condition, type, {}, /*num_regions=*/2);
  node.OpenRegion(choice->getRegion(1))->setOperands(no);
  const mlir::OpBuilder::InsertionGuard guard(node);
  mlir::Operation* yield = node.OpenRegion(choice->getRegion(0));
  node.InsertBefore(yield);
  yield->setOperands(yes());
  return choice->getResult(0);
}

// One of the two tensors of an LSTM's state. If the model marks it as a variable, a call goes on
// from where the last one ended, unless that had another batch size.
class StateOperand {
 public:
  StateOperand(Node& node, int operand) : node_(node), given_(node[operand]) {
    mlir::Operation* source = node.op()->getOperand(operand).getDefiningOp();
    // The import gives each variable without a name one of its own.
    if (source != nullptr && source->hasAttr(kIsVariable)) variable_ = node.Variable("");
  }

  mlir::Value Load(mlir::Value batch) const {
    // A converted model spells the zero state for a batch of one, whatever the input's batch.
    const mlir::Value sizes = node_.Build("Pack", {batch, node_.SizeOfAxis(given_, 1)});
    const mlir::Value first = node_.Build("BroadcastTo", {given_, sizes});
    if (!variable_) return first;
    const auto resume = [&] {
      const mlir::Value kept = node_.Build("ReadVariableOp", variable_, {}, DTypeOf(first));
      const mlir::Value fits =
          node_.Build("Equal", {node_.SizeOfAxis(kept, 0), batch}, {}, DType::kBool);
      return Choose(node_, fits, [&] { return kept; }, first);
    };
    const mlir::Value is_set = node_.Build("VarIsInitializedOp", variable_, {}, DType::kBool);
    // The reshape shows the optimizer what the variable holds.
    return node_.Build("Reshape", {Choose(node_, is_set, resume, first), sizes});
  }

  void Store(mlir::Value last) const {
    if (variable_) node_.BuildOp("AssignVariableOp", {variable_, last}, {}, {});
  }

 private:
  Node& node_;
  mlir::Value given_;
  mlir::Value variable_;
};

}  // namespace

absl::StatusOr<mlir::Value> Lstm(Node& node) {
  if (node.Text("kernel_type", "FULL") != "FULL") return Unimplemented("with the basic kernel");
  TENON_RETURN_IF_ERROR(Cell::Check(node));
  const Cell cell(node);
  const StateOperand output_state(node, kOutputState);
  const StateOperand cell_state(node, kCellState);
  const mlir::Value batch = node.SizeOfAxis(node[0], 0);
  const State last =
      cell.Step(cell.Project(node[0]), {output_state.Load(batch), cell_state.Load(batch)});
  output_state.Store(last.output);
  cell_state.Store(last.cell);
  return last.output;
}

absl::StatusOr<mlir::Value> SequenceLstm(Node& node) {
  TENON_RETURN_IF_ERROR(Cell::Check(node));
  const Cell cell(node);
  const StateOperand output_state(node, kOutputState);
  const StateOperand cell_state(node, kCellState);
  const Ints time_first = node.Flag("time_major") ? Ints{0, 1, 2} : Ints{1, 0, 2};
  const mlir::Value x = node.Transpose(node[0], time_first);
  const mlir::Value projected = cell.Project(x);
  const mlir::Value steps = node.SizeOfAxis(x, 0);
  const mlir::Value batch = node.SizeOfAxis(x, 1);
  const State first = {output_state.Load(batch), cell_state.Load(batch)};
  const mlir::Value item_shape = node.Build("Shape", first.output, {}, DType::kInt32);
  const mlir::Value list =
      node.Build("TensorListReserve", {item_shape, steps}, {}, DType::kVariant);

  enum Carried : uint8_t { kOutput, kCell, kOutputs };
  const Values last = node.Repeat(
      steps, {first.output, first.cell, list}, [&](mlir::Value step, const Values& now) {
        const State next = cell.Step(node.Build("GatherV2", {projected, step, node.IntScalar(0)}),
                                     {now[kOutput], now[kCell]});
        return Values{next.output, next.cell,
                      node.Build("TensorListSetItem", {now[kOutputs], step, next.output})};
      });
  output_state.Store(last[kOutput]);
  cell_state.Store(last[kCell]);
  return node.Transpose(
      node.Build("TensorListStack", {last[kOutputs], item_shape}, {}, DTypeOf(first.output)),
      time_first);
}

}  // namespace tenon::compiler::tfl
