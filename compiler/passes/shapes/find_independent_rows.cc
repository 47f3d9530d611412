// Finds the functions and BatchFunction bodies in which each row of the results depends only on
// the same row of the inputs. Such a batch needs no padding, and such a function is safe to batch.
//
// The proof leans on shape inference, which gives the number of rows a name. Most ops keep rows
// apart exactly when that name is one size of their result, and no other. Rows start and end on the
// first axis, but an RNN moves them to the second, and through lists and loops.
#include <algorithm>

#include "compiler/ir/functions.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/loops.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// How a value depends on the batch, from least to most.
enum class Dependence : uint8_t {
  kNone,
  kSize,  // Only on how many rows there are.
  kRows,  // Its row i depends only on row i of the inputs.
  kMixed,
};
using enum Dependence;

// All operands line up with the result at their last axes.
bool Broadcasts(mlir::Operation* op) {
  return IsElementwise(op) ||
         IsAnyOf(op, {"AddN",       "AsString",     "BiasAdd",     "Bucketize",
                      "Ceil",       "ClipByValue",  "Cos",         "DivNoNan",
                      "Equal",      "Floor",        "FloorDiv",    "FloorMod",
                      "Identity",   "IsNan",        "NotEqual",    "OnesLike",
                      "Round",      "Sign",         "Sin",         "StopGradient",
                      "StringJoin", "StringLength", "StringLower", "StringToHashBucketFast",
                      "ZerosLike"});
}

// These can keep a size's name only by leaving that axis of the first operand alone.
bool KeepsOnlyUntouchedAxes(mlir::Operation* op) {
  return IsAnyOf(op, {"All",   "Any",    "ArgMax",  "ArgMin", "ExpandDims", "GatherV2",  "Max",
                      "Mean",  "Min",    "OneHot",  "Pad",    "PadV2",      "Prod",      "Slice",
                      "Split", "SplitV", "Squeeze", "Sum",    "Tile",       "Transpose", "Unpack"});
}

// The same holds of these for the first axis.
bool WorksWithinFirstOperand(mlir::Operation* op) {
  return IsAnyOf(op, {"AvgPool", "Conv2D", "DepthwiseConv2dNative", "MaxPool", "Reshape",
                      "ResizeBilinear", "TopKV2", "_DenseFeatures", "_FindFeatures", "_HloMaxPool",
                      "_ZeroPaddedAvgPool", "_IntegerConv", "_IntegerMatMul"});
}

// Parameters for each channel would make the size of their axis known, so it is not that of the
// rows.
bool Quantizes(mlir::Operation* op) {
  return IsAnyOf(op, {"Dequantize", "FakeQuantWithMinMaxArgs", "FakeQuantWithMinMaxVars",
                      "FakeQuantWithMinMaxVarsPerChannel", "UniformDequantize", "UniformQuantize",
                      "UniformRequantize", "_Quantize", "_Rescale"});
}

// The axis, if `value` is simply the size of an axis of an input.
std::optional<int> MeasuredAxis(mlir::Value value) {
  const std::optional<Measurement> size = MeasurementOf(value);
  if (!size || !llvm::isa<mlir::BlockArgument>(size->tensor)) return std::nullopt;
  return size->axis;
}

// JAX asserts that inputs are not empty, and that they agree in size. Joining rows breaks neither.
bool HoldsOfAnyBatch(mlir::Operation& op) {
  mlir::Operation* test = Is(&op, "_HloAssert") ? op.getOperand(0).getDefiningOp() : nullptr;
  if (!IsAnyOf(test, {"Equal", "GreaterEqual"})) return false;
  const std::optional<int> axis = MeasuredAxis(test->getOperand(0));
  return axis && (Is(test, "Equal") ? axis == MeasuredAxis(test->getOperand(1))
                                    : ConstantInt(test->getOperand(1)) == 1);
}

// Rows that run apart could see different values of a variable, or different random numbers. A
// static table never changes, though. A loop counts as a check, but that ties no rows together.
bool HasEffects(mlir::Operation& op) {
  if (IsAnyOf(&op, {"HashTableV2", "LookupTableFindV2", "_VocabularyFeatureBag"})) return false;
  if (HoldsOfAnyBatch(op)) return false;
  if (!Is(&op, "WhileRegion")) return EffectsOf(&op) != Effects::kNone;
  return llvm::any_of(op.getRegions(), [](mlir::Region& region) {
    return llvm::any_of(OpsBeforeYield(region.front()), HasEffects);
  });
}

class RowAnalysis {
 public:
  // The first `num_batched` arguments of `block` have the rows.
  RowAnalysis(mlir::Block& block, unsigned num_batched) : block_(block) {
    for (mlir::Value argument : block.getArguments().take_front(num_batched)) {
      const bool has_rows = RankOf(argument) > 0 && (*ShapeOf(argument))[0] <= kFirstSymbol;
      if (has_rows) row_counts_.push_back((*ShapeOf(argument))[0]);
      dependence_[argument] = has_rows ? kRows : kMixed;
    }
  }

  bool RowsAreIndependent() {
    if (llvm::any_of(OpsBeforeYield(block_), HasEffects)) return false;
    Follow(block_, 0);
    return llvm::all_of(block_.back().getOperands(),
                        [&](mlir::Value v) { return Of(v) == kRows && RowAxis(v) == 0; });
  }

 private:
  static constexpr int kNoAxis = -1;
  static constexpr int kMaxLoopDepth = 3;  // Each level is followed several times.
  static constexpr int kMaxLoopRounds = 16;

  Dependence Of(mlir::Value value) const { return dependence_.lookup(value); }

  // A list has rows if each of its items has.
  void Set(mlir::Value value, Dependence dependence) {
    const bool lost_rows = dependence == kRows && !IsList(value) && RowAxis(value) == kNoAxis;
    dependence_[value] = lost_rows ? kMixed : dependence;
  }

  void Follow(mlir::Block& block, int loop_depth) {
    for (mlir::Operation& op : OpsBeforeYield(block)) {
      if (Is(&op, "WhileRegion") && loop_depth < kMaxLoopDepth) {
        FollowLoop(&op, loop_depth + 1);
        continue;
      }
      const std::optional<Dependence> of_list = ClassifyListOp(&op);
      const Dependence dependence = of_list ? *of_list : Classify(&op);
      for (mlir::Value result : op.getResults()) Set(result, dependence);
    }
  }

  // Assumes that each value keeps its dependence from trip to trip, until that proves true.
  void FollowLoop(mlir::Operation* loop, int depth) {
    llvm::SmallVector<Dependence> carried;
    for (mlir::Value initial : loop->getOperands()) carried.push_back(Of(initial));
    int rounds_left = kMaxLoopRounds;
    for (bool settled = false; !settled; --rounds_left) {
      if (rounds_left == 0) carried.assign(carried.size(), kMixed);
      for (mlir::Region& region : loop->getRegions()) {
        for (auto [argument, dependence] : llvm::zip(region.getArguments(), carried))
          Set(argument, dependence);
        Follow(region.front(), depth);
      }
      const bool trips_are_fixed = Of(YieldOf(loop->getRegion(0))->getOperand(0)) == kNone;
      settled = true;
      for (auto [dependence, next] :
           llvm::zip(carried, YieldOf(loop->getRegion(1))->getOperands())) {
        Dependence either = std::max(dependence, Of(next));
        if (!trips_are_fixed || (either == kRows && dependence != Of(next))) either = kMixed;
        settled &= std::exchange(dependence, either) == either;
      }
    }
    for (auto [result, dependence] : llvm::zip(loop->getResults(), carried))
      Set(result, dependence);
  }

  // The one axis whose size may follow the number of rows: it is neither known nor an input's own.
  int VaryingAxis(mlir::Value value) const {
    const auto varies = [&](int64_t size) {
      if (IsKnown(size)) return false;
      return size > kFirstSymbol || llvm::is_contained(row_counts_, size) ||
             llvm::none_of(block_.getArguments(), [&](mlir::Value argument) {
               return llvm::is_contained(ShapeOf(argument).value_or(Shape{}), size);
             });
    };
    const Shape shape = ShapeOf(value).value_or(Shape{});
    if (llvm::count_if(shape, varies) != 1) return kNoAxis;
    return static_cast<int>(llvm::find_if(shape, varies) - shape.begin());
  }

  int RowAxis(mlir::Value value) const {
    const int axis = VaryingAxis(value);
    return axis != kNoAxis && llvm::is_contained(row_counts_, (*ShapeOf(value))[axis]) ? axis
                                                                                       : kNoAxis;
  }

  // Nothing for other ops, and for lists that have nothing to do with the batch.
  std::optional<Dependence> ClassifyListOp(mlir::Operation* op) {
    if (DefOf(op) == nullptr || op->getNumOperands() < 2) return std::nullopt;
    const auto of = [&](int operand) { return Of(op->getOperand(operand)); };
    const auto rows_if = [](bool holds) { return holds ? kRows : kMixed; };
    if (Is(op, "TensorListReserve"))
      return rows_if(of(0) <= kSize && of(1) == kNone);  // No items yet.
    if (of(0) != kRows) return std::nullopt;
    if (Is(op, "TensorListFromTensor"))
      return rows_if(RowAxis(op->getOperand(0)) > 0 && of(1) <= kSize);
    if (Is(op, "TensorListSetItem")) return rows_if(of(1) == kNone && of(2) == kRows);
    const bool stacks = Is(op, "TensorListStack");
    if (!stacks && !Is(op, "TensorListGetItem")) return std::nullopt;
    if (Of(op->getOperands().back()) > kSize || (!stacks && of(1) != kNone)) return kMixed;
    // A list forgets the names of its items' sizes, but the only one that varies must be the rows.
    const int axis = VaryingAxis(op->getResult(0));
    if (axis < (stacks ? 1 : 0)) return kMixed;
    if (const int64_t name = (*ShapeOf(op->getResult(0)))[axis]; name <= kFirstSymbol)
      row_counts_.push_back(name);
    return kRows;
  }

  Dependence Classify(mlir::Operation* op) const {
    Dependence most = kNone;
    for (mlir::Value input : InputsOf(op)) most = std::max(most, Of(input));
    if (most == kNone || most == kMixed) return most;
    const OpDef* def = DefOf(op);
    if (def == nullptr || op->getNumRegions() > 0 || op->getNumResults() == 0) return kMixed;
    if (def->reads_only_shapes()) return kSize;
    if (Is(op, "Fill") && Of(op->getOperand(1)) == kNone && RowAxis(op->getResult(0)) != kNoAxis)
      return kRows;
    if (most == kSize) return kSize;
    return KeepsRowsApart(op) ? kRows : kMixed;
  }

  // Given that each result has an axis of rows.
  bool KeepsRowsApart(mlir::Operation* op) const {
    const mlir::Value first = op->getOperand(0);
    const mlir::Value result = op->getResult(0);
    if (RowAxis(result) == kNoAxis) return false;
    const int depth = RankOf(result) - RowAxis(result);
    const bool leads = RowAxis(first) == 0 && RowAxis(result) == 0;
    if (Broadcasts(op) || Is(op, "ConcatV2")) return LinesUp(op, depth);
    if (Is(op, "Pack")) {
      return llvm::all_of(op->getOperands(), [&](mlir::Value part) {
        return Of(part) == kRows && RowAxis(part) == RowAxis(first);
      });
    }
    if (IsAnyOf(op, {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}) && depth > 2)
      return LinesUp(op, depth);
    if (Is(op, "Reshape") && Of(op->getOperand(1)) == kSize) return Of(first) == kRows && leads;
    if (Is(op, "GatherV2") && Attr<int64_t>(op, "batch_dims") != 0) return false;
    if (IsAnyOf(op, {"Gather", "GatherV2", "LookupTableFindV2", "_DenseBag", "_HashedFeatureBag",
                     "_VocabularyFeatureBag"}) &&
        HasRowsOnlyIn(op, 1)) {
      return true;
    }
    if (Is(op, "_DenseBag")) {  // With weights.
      const auto has_rows = [&](mlir::Value value) { return Of(value) == kRows; };
      return Of(first) == kNone && llvm::all_of(op->getOperands().drop_front(), has_rows);
    }
    if (!HasRowsOnlyIn(op, Is(op, "Split") ? 1 : 0)) return false;
    if (IsAnyOf(op, {"LogSoftmax", "Softmax"})) return depth > 1;
    if (Is(op, "StridedSlice")) return StepsForward(op->getOperand(3));
    if (Is(op, "MatMul")) return leads && !Attr<bool>(op, "transpose_a");
    return KeepsOnlyUntouchedAxes(op) || Quantizes(op) || (leads && WorksWithinFirstOperand(op));
  }

  bool HasRowsOnlyIn(mlir::Operation* op, unsigned index) const {
    return llvm::all_of(op->getOpOperands(), [&](mlir::OpOperand& operand) {
      return Of(operand.get()) == (operand.getOperandNumber() == index ? kRows : kNone);
    });
  }

  // Rows stay `depth` axes from the end, and what all rows share does not vary along that axis.
  bool LinesUp(mlir::Operation* op, int depth) const {
    return llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
      const int axis = RankOf(operand) - depth;
      if (Of(operand) == kRows) return axis >= 0 && RowAxis(operand) == axis;
      return Of(operand) == kNone && RankOf(operand) >= 0 &&
             (axis < 0 || (*ShapeOf(operand))[axis] == 1);
    });
  }

  static bool StepsForward(mlir::Value strides) {
    const std::optional<Tensor> steps = ConstantOf(strides);
    return steps && llvm::all_of(IntsOf(*steps), [](int64_t step) { return step > 0; });
  }

  mlir::Block& block_;
  llvm::SmallVector<int64_t> row_counts_;
  llvm::DenseMap<mlir::Value, Dependence> dependence_;
};

}  // namespace

absl::Status FindIndependentRows(mlir::ModuleOp module) {
  const auto mark = [](mlir::Operation* op, llvm::StringRef name, unsigned num_batched) {
    const bool independent =
        RowAnalysis(op->getRegion(0).front(), num_batched).RowsAreIndependent();
    if (independent) op->setAttr(name, mlir::BoolAttr::get(op->getContext(), true));
  };
  module.walk([&](mlir::Operation* op) {
    if (Is(op, "BatchFunction") && op->getNumRegions() > 0)
      mark(op, "_rows_independent", NumBatchedOperands(op));
    if (auto function = llvm::dyn_cast<FuncOp>(op); function && function.isPublic()) {
      mark(op, kRowsIndependent, function.getNumArguments());
    }
  });
  return absl::OkStatus();
}

}  // namespace tenon::compiler
