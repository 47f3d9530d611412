// Takes work out of loops, and lists out of recurrent layers.
#include "compiler/ir/slices.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/loops.h"
#include "compiler/passes/patterns/spellings.h"
#include "llvm/ADT/Sequence.h"

namespace tenon::compiler {
namespace {

// TensorFlow gives every loop a counter of its own, besides the user's.
bool MergeCounters(mlir::Operation* loop, Rewriter& rewriter) {
  if (!Is(loop, "WhileRegion")) return false;
  llvm::DenseMap<std::pair<mlir::Value, int64_t>, unsigned> counters;
  bool changed = false;
  for (unsigned i = 0; i < loop->getNumOperands(); ++i) {
    const std::optional<int64_t> step = StepOf(loop, i);
    if (!step) continue;
    const auto [twin, is_first] = counters.try_emplace({loop->getOperand(i), *step}, i);
    if (is_first) continue;
    for (mlir::Region& region : loop->getRegions()) {
      rewriter.Replace(region.getArgument(i), region.getArgument(twin->second));
    }
    changed = rewriter.Replace(loop->getResult(i), loop->getResult(twin->second));
  }
  return changed;
}

bool DropIdleLoop(mlir::Operation* loop, Rewriter& rewriter) {
  const auto is_idle = [](mlir::Region& region) {
    return llvm::all_of(OpsBeforeYield(region.front()),
                        [](mlir::Operation& op) { return EffectsOf(&op) <= Effects::kReads; });
  };
  return Is(loop, "WhileRegion") && loop->use_empty() && CountingOf(loop) &&
         llvm::all_of(loop->getRegions(), is_idle) && rewriter.Erase(loop);
}

// A value of the loop's condition before the first trip, if constants decide it. `budget` is how
// many more ops may be run.
std::optional<Tensor> FirstValueOf(mlir::Value value, mlir::Operation* loop, int& budget) {
  if (IsConstant(value) || IsOutside(value, loop)) return ConstantOf(value);
  if (const auto argument = llvm::dyn_cast<mlir::BlockArgument>(value)) {
    return ConstantOf(loop->getOperand(argument.getArgNumber()));
  }
  mlir::Operation* op = value.getDefiningOp();
  if (--budget < 0 || RankOf(value) != 0 || op->getNumResults() != 1) return std::nullopt;
  std::vector<Tensor> inputs;
  for (mlir::Value operand : op->getOperands()) {
    const std::optional<Tensor> input = FirstValueOf(operand, loop, budget);
    if (!input) return std::nullopt;
    inputs.push_back(*input);
  }
  const absl::StatusOr<std::vector<Tensor>> outputs = Evaluate(op, inputs);
  return outputs.ok() ? std::optional(outputs->front()) : std::nullopt;
}

bool RunsAtLeastOnce(mlir::Operation* loop) {
  int budget = 32;
  const std::optional<Tensor> first =
      FirstValueOf(YieldOf(loop->getRegion(0))->getOperand(0), loop, budget);
  return first && IsTrue(*first).value_or(false);
}

// Whether `op` is a product, by a matrix, whose sizes are known to match.
bool IsSafeProjection(mlir::Operation* op) {
  const std::optional<MatrixProduct> product = MatrixProductOf(op);
  if (!product || product->transposes_a || RankOf(op->getResult(0)) < 2) return false;
  return RankOf(product->a) >= 2 && IsKnown(ShapeOf(product->a)->back()) &&
         RankOf(product->b) == 2 && ShapeOf(product->b)->IsFullyKnown();
}

// Whether `op` adds a vector of known length to each row.
bool IsSafeBias(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Add", "AddV2"}) && !IsLastAxisBiasAdd(op)) return false;
  const PartialShape rows = ShapeOf(op->getOperand(0));
  const PartialShape bias = ShapeOf(op->getOperand(1));
  return rows && bias && rows->rank() >= 2 && bias->rank() == 1 && IsKnown(bias->back()) &&
         rows->back() == bias->back();
}

bool CannotFail(mlir::Operation* op) {
  if (IsAnyOf(op, {"Const", "Shape", "Cast", "ZerosLike", "OnesLike"}) || IsSafeProjection(op) ||
      IsSafeBias(op) || AxisSliceOf(op)) {
    return true;
  }
  // A result with a rank means that the shape rule accepted these constants.
  if (op->getNumResults() != 1 || RankOf(op->getResult(0)) < 0) return false;
  if (IsAnyOf(op, {"Transpose", "ExpandDims"})) return IsConstant(op->getOperand(1));
  const auto is_plain = [&](mlir::Value operand) {
    return RankOf(operand) == 0 || HaveSameShape(operand, op->getResult(0));
  };
  return IsElementwise(op) && kFloatTypes.contains(DTypeOf(op->getOperand(0))) &&
         llvm::all_of(op->getOperands(), is_plain);
}

// Out of a body that might never run, only an op that cannot fail is moved.
bool HoistInvariant(mlir::Operation* op, Rewriter&) {
  mlir::Operation* loop = op->getParentOp();
  if (!Is(loop, "WhileRegion") || Is(op, "Yield") || Is(op, "BatchFunction") ||
      !llvm::all_of(InputsOf(op), [&](mlir::Value input) { return IsOutside(input, loop); }) ||
      EffectsOf(op) != Effects::kNone ||
      llvm::is_contained(DTypesOf(op->getResultTypes()), DType::kVariant)) {
    return false;
  }
  if (op->getBlock() == &BodyOf(loop) && !CannotFail(op) && !RunsAtLeastOnce(loop)) return false;
  op->moveBefore(loop);
  return true;
}

// A gather is planned, so it does not split a trip's plan as a list op does.
bool GatherFromTensor(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "TensorListGetItem")) return false;
  mlir::Operation* list = Producer(op->getOperand(0), "TensorListFromTensor");
  if (list == nullptr) return false;
  const mlir::Value tensor = list->getOperand(0);
  if (RankOf(tensor) < 1 || RankOf(op->getOperand(1)) != 0 ||
      DTypeOf(tensor) != DTypeOf(op->getResult(0)) ||
      !AlwaysFits(ShapeOf(tensor)->Slice(1), list->getOperand(1))) {
    return false;
  }
  return rewriter.Replace(
      op, rewriter.Build("GatherV2", {tensor, op->getOperand(1), rewriter.IntScalar(0)}));
}

// Whether `indices` are 0, 1, 2 and so on, and as many as `count` says.
bool CountsUpTo(mlir::Value indices, mlir::Value count) {
  if (mlir::Operation* range = Producer(indices, "Range")) {
    return ConstantInt(range->getOperand(0)) == 0 && range->getOperand(1) == count &&
           ConstantInt(range->getOperand(2)) == 1;
  }
  const std::optional<Ints> values = ConstantInts(indices);
  return values && RankOf(indices) == 1 && ConstantInt(count) == std::ssize(*values) &&
         llvm::equal(*values, llvm::seq(std::ssize(*values)));
}

bool IsNumberOfRows(mlir::Value count, mlir::Value tensor) {
  if (RankOf(tensor) < 1) return false;
  const int64_t rows = (*ShapeOf(tensor))[0];
  if (IsKnown(rows)) return ConstantInt(count) == rows;
  const std::optional<Measurement> size = MeasurementOf(count);
  return size && MustBeEqual((*ShapeOf(size->tensor))[size->axis], rows);
}

// TensorArray.unstack scatters all the rows, in order, into a list of as many items.
bool UnstackIntoList(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "TensorListScatterIntoExistingList")) return false;
  mlir::Operation* list = Producer(op->getOperand(0), "TensorListReserve");
  return list != nullptr && CountsUpTo(op->getOperand(2), list->getOperand(1)) &&
         IsNumberOfRows(list->getOperand(1), op->getOperand(1)) &&
         rewriter.Replace(
             op, rewriter.Build("TensorListFromTensor", {op->getOperand(1), list->getOperand(0)},
                                {}, DType::kVariant));
}

// The gather that makes `value`, if that is sequence[i] and the loop reads much of the sequence.
mlir::Operation* StepOfSequence(mlir::Value value, mlir::Operation* loop) {
  mlir::Operation* step = Producer(value, "GatherV2");
  const std::optional<Counting> counting = CountingOf(loop);
  if (step == nullptr || !counting || step->getOperand(1) != counting->counter ||
      ConstantInt(step->getOperand(2)) != 0 || !IsOutside(step->getOperand(0), loop) ||
      RankOf(step->getOperand(0)) < 1) {
    return nullptr;
  }
  const int64_t length = (*ShapeOf(step->getOperand(0)))[0];
  return counting->trips && IsKnown(length) && *counting->trips < length / 2 ? nullptr : step;
}

// TensorFlow 1's cells multiply [sequence[i], state] by one matrix. As two products, the first can
// leave the loop.
bool SplitProjection(mlir::Operation* op, Rewriter& rewriter) {
  mlir::Operation* loop = op->getParentOp();
  if (!Is(loop, "WhileRegion") || !Is(op, "MatMul") || !IsSafeProjection(op) ||
      Attr<bool>(op, "transpose_b") || !IsConstant(op->getOperand(1))) {
    return false;
  }
  mlir::Operation* joined = FusibleProducer(op->getOperand(0), "ConcatV2");
  if (joined == nullptr || joined->getNumOperands() != 3 ||
      StepOfSequence(joined->getOperand(0), loop) == nullptr) {
    return false;
  }
  const std::optional<int64_t> axis = ConstantInt(joined->getOperand(2));
  const PartialShape input = ShapeOf(joined->getOperand(0));
  const PartialShape state = ShapeOf(joined->getOperand(1));
  // The sum would broadcast one row, where the concatenation fails.
  if ((axis != 1 && axis != -1) || !input || !state || !MustBeEqual((*input)[0], (*state)[0])) {
    return false;
  }
  const auto product = [&](int part, int64_t first_row, int64_t rows) {
    const mlir::Value weights = rewriter.Build(
        "Slice",
        {op->getOperand(1), rewriter.IntVector({first_row, 0}), rewriter.IntVector({rows, -1})});
    return rewriter.Build("MatMul", {joined->getOperand(part), weights});
  };
  const mlir::Value from_input = product(0, 0, input->back());
  const mlir::Value from_state = product(1, input->back(), state->back());
  return rewriter.Replace(op, rewriter.Build("AddV2", {from_state, from_input}));
}

// f(sequence[i]) becomes f(sequence)[i], which reads f's weights once instead of on every trip.
bool HoistProjection(mlir::Operation* op, Rewriter& rewriter) {
  mlir::Operation* loop = op->getParentOp();
  if (!Is(loop, "WhileRegion") || !(IsSafeProjection(op) || IsSafeBias(op))) return false;
  mlir::Operation* step = StepOfSequence(op->getOperand(0), loop);
  if (step == nullptr || !IsOutside(op->getOperand(1), loop)) return false;
  const mlir::Value sequence = step->getOperand(0);
  rewriter.InsertBefore(loop);
  const bool transposed = !IsSafeBias(op) && MatrixProductOf(op)->transposes_b;
  if (transposed && kComplexTypes.contains(DTypeOf(sequence))) return false;
  const mlir::Value all =
      IsSafeBias(op)
          ? rewriter.Rebuild(op, {sequence, op->getOperand(1)})->getResult(0)
          : rewriter.Build("BatchMatMulV2", {sequence, op->getOperand(1)}, {{"adj_y", transposed}});
  if (!Bind(all.getDefiningOp()).ok()) return false;
  rewriter.InsertBefore(op);
  return rewriter.Replace(
      op, rewriter.Rebuild(step, {all, step->getOperand(1), step->getOperand(2)})->getResults());
}

// A recurrent layer that returns only its last output still collects it in a list, though it
// carries the same value as its state.
bool ReadLastItemFromState(mlir::Operation* loop, Rewriter& rewriter) {
  if (!Is(loop, "WhileRegion")) return false;
  const std::optional<Counting> counting = CountingOf(loop);
  const mlir::OperandRange carried = BodyOf(loop).back().getOperands();
  for (unsigned i = 0; i < loop->getNumResults(); ++i) {
    const std::optional<Collection> list = CollectionOf(loop, i);
    const auto state = list ? llvm::find(carried, list->item()) : carried.end();
    if (state == carried.end() || !RunsAtLeastOnce(loop)) continue;
    const mlir::Value last = loop->getResult(state - carried.begin());
    if (ConstantInt(list->length()) == 1 && ConstantInt(list->index()) == 0) {
      rewriter.InsertBefore(list->stack);
      return rewriter.Replace(list->stack,
                              rewriter.Build("ExpandDims", {last, rewriter.IntScalar(0)}));
    }
    mlir::Operation* reader = SoleUser(list->stack->getResult(0));
    const std::optional<AxisSlice> slice = AxisSliceOf(reader);
    if (counting && list->HasOneItemPerTrip(*counting) && slice && slice->axis == 0 &&
        slice->drops_axis && slice->first + 1 == counting->trips) {
      return rewriter.Replace(reader, last);
    }
  }
  return false;
}

}  // namespace

absl::Status OptimizeLoops(mlir::ModuleOp module) {
  constexpr int kMaxRounds = 6;
  for (int round = 0; round < kMaxRounds; ++round) {
    if (!ApplyRules(module,
                    {MergeCounters, DropIdleLoop, HoistInvariant, UnstackIntoList, GatherFromTensor,
                     SplitProjection, HoistProjection, ReadLastItemFromState})) {
      break;
    }
    TENON_RETURN_IF_ERROR(Simplify(module));
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
