// Finds the functions and BatchFunction bodies in which each row of the results depends only on
// the same row of the inputs. Such a batch needs no padding, and such a function is safe to batch.
//
// The proof leans on shape inference, which gives the number of rows a name. Most ops keep rows
// apart exactly when that name is the first size of their result, and no other.
#include <algorithm>

#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"
#include "compiler/passes/passes.h"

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
  return IsAnyOf(op, {"Abs",          "Add",
                      "AddN",         "AddV2",
                      "BiasAdd",      "Cast",
                      "Ceil",         "ClipByValue",
                      "Cos",          "Div",
                      "DivNoNan",     "Elu",
                      "Equal",        "Erf",
                      "Erfc",         "Exp",
                      "Floor",        "FloorDiv",
                      "FloorMod",     "Greater",
                      "GreaterEqual", "Identity",
                      "IsNan",        "LeakyRelu",
                      "Less",         "LessEqual",
                      "Log",          "Log1p",
                      "LogicalAnd",   "LogicalNot",
                      "LogicalOr",    "Maximum",
                      "Minimum",      "Mul",
                      "Neg",          "NotEqual",
                      "OnesLike",     "Pow",
                      "RealDiv",      "Reciprocal",
                      "Relu",         "Relu6",
                      "Round",        "Rsqrt",
                      "SelectV2",     "Selu",
                      "Sigmoid",      "Sign",
                      "Sin",          "Softplus",
                      "Softsign",     "Sqrt",
                      "Square",       "SquaredDifference",
                      "StopGradient", "Sub",
                      "Tanh",         "ZerosLike",
                      "AsString",     "Bucketize",
                      "StringJoin",   "StringLength",
                      "StringLower",  "StringToHashBucketFast"});
}

// These can keep the first size only by leaving the first operand's first axis alone.
bool WorksWithinFirstOperand(mlir::Operation* op) {
  return IsAnyOf(op, {"All",
                      "Any",
                      "ArgMax",
                      "ArgMin",
                      "AvgPool",
                      "Conv2D",
                      "DepthwiseConv2dNative",
                      "ExpandDims",
                      "Max",
                      "MaxPool",
                      "Mean",
                      "Min",
                      "OneHot",
                      "Pad",
                      "PadV2",
                      "Prod",
                      "Reshape",
                      "ResizeBilinear",
                      "Slice",
                      "Split",
                      "SplitV",
                      "Squeeze",
                      "Sum",
                      "Tile",
                      "TopKV2",
                      "Transpose",
                      "Unpack",
                      "_DenseFeatures",
                      "_FindFeatures"});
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
    for (mlir::Operation& op : llvm::drop_end(block_)) {
      if (EffectsOf(&op) >= Effects::kChecks) return false;
      const Dependence dependence = Classify(&op);
      for (mlir::Value result : op.getResults()) {
        dependence_[result] = dependence == kRows && !LeadsWithRows(result) ? kMixed : dependence;
      }
    }
    return llvm::all_of(block_.back().getOperands(), [&](mlir::Value v) { return Of(v) == kRows; });
  }

 private:
  Dependence Of(mlir::Value value) const { return dependence_.lookup(value); }

  // Other unknown sizes must be the inputs' own, since a new one may follow the number of rows.
  bool LeadsWithRows(mlir::Value value) const {
    const PartialShape shape = ShapeOf(value);
    const auto counts_rows = [&](int64_t size) { return llvm::is_contained(row_counts_, size); };
    const auto is_same_in_any_batch = [&](int64_t size) {
      return IsKnown(size) ||
             (size <= kFirstSymbol && !counts_rows(size) &&
              llvm::any_of(block_.getArguments(), [&](mlir::Value argument) {
                return llvm::is_contained(ShapeOf(argument).value_or(Shape{}), size);
              }));
    };
    return RankOf(value) > 0 && counts_rows((*shape)[0]) &&
           std::all_of(shape->begin() + 1, shape->end(), is_same_in_any_batch);
  }

  Dependence Classify(mlir::Operation* op) const {
    Dependence most = kNone;
    for (mlir::Value input : InputsOf(op)) most = std::max(most, Of(input));
    if (most == kNone || most == kMixed) return most;
    const OpDef* def = DefOf(op);
    if (def == nullptr || op->getNumRegions() > 0 || op->getNumResults() == 0) return kMixed;
    if (def->reads_only_shapes()) return kSize;
    if (Is(op, "Fill") && Of(op->getOperand(1)) == kNone && LeadsWithRows(op->getResult(0)))
      return kRows;
    if (most == kSize) return kSize;
    return KeepsRowsApart(op) ? kRows : kMixed;
  }

  // Given that each result leads with the rows.
  bool KeepsRowsApart(mlir::Operation* op) const {
    const int rank = RankOf(op->getResult(0));
    const mlir::Value first = op->getOperand(0);
    if (Broadcasts(op) || IsAnyOf(op, {"ConcatV2", "Pack"}))
      return LinesUp(op, Is(op, "Pack") ? rank - 1 : rank);
    if (IsAnyOf(op, {"BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"}) && rank > 2)
      return LinesUp(op, rank);
    if (Is(op, "Reshape") && Of(op->getOperand(1)) == kSize) return Of(first) == kRows;
    if (IsAnyOf(op, {"GatherV2", "ResourceGather"}) && Attr<int64_t>(op, "batch_dims") != 0)
      return false;
    if (IsAnyOf(op, {"Gather", "GatherV2", "LookupTableFindV2", "ResourceGather", "_DenseBag",
                     "_HashedFeatureBag", "_VocabularyFeatureBag"}) &&
        HasRowsOnlyIn(op, 1)) {
      return true;
    }
    if (Is(op, "_DenseBag")) {  // With weights.
      const auto has_rows = [&](mlir::Value value) { return Of(value) == kRows; };
      return Of(first) == kNone && llvm::all_of(op->getOperands().drop_front(), has_rows);
    }
    if (!HasRowsOnlyIn(op, Is(op, "Split") ? 1 : 0)) return false;
    if (IsAnyOf(op, {"LogSoftmax", "Softmax"})) return rank > 1;
    if (Is(op, "StridedSlice")) return StepsForward(op->getOperand(3));
    if (Is(op, "MatMul")) return !Attr<bool>(op, "transpose_a");
    return Is(op, "GatherV2") || WorksWithinFirstOperand(op);
  }

  bool HasRowsOnlyIn(mlir::Operation* op, unsigned index) const {
    return llvm::all_of(op->getOpOperands(), [&](mlir::OpOperand& operand) {
      return Of(operand.get()) == (operand.getOperandNumber() == index ? kRows : kNone);
    });
  }

  // Rows stay on the first axis, and what all rows share does not vary along it.
  bool LinesUp(mlir::Operation* op, int rank) const {
    return llvm::all_of(op->getOperands(), [&](mlir::Value operand) {
      if (Of(operand) == kRows) return RankOf(operand) == rank;
      return Of(operand) == kNone && RankOf(operand) >= 0 &&
             (RankOf(operand) < rank || (*ShapeOf(operand))[0] == 1);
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
