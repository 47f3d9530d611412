// Where only some rows of a value are read, computes only those. A classifier that reads the first
// token of a transformer's output then skips most of the last block.
#include "compiler/ir/slices.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"
#include "llvm/ADT/MapVector.h"

namespace tenon::compiler {
namespace {

constexpr int kUncut = -1;  // The operand is needed whole.

// For each operand, the axis that the result's cut axis comes from. Nothing if positions on that
// axis are not independent of each other.
using Sources = std::optional<llvm::SmallVector<int, 2>>;

// Aligns the operands with the result on the right, as broadcasting does.
Sources SourcesByBroadcast(mlir::Operation* op, const Shape& result, int axis) {
  Sources sources(std::in_place);
  for (mlir::Value operand : op->getOperands()) {
    const Shape shape = *ShapeOf(operand);
    const int own = axis - (result.rank() - shape.rank());
    if (own >= 0 && !IsKnown(shape[own])) return std::nullopt;
    sources->push_back(own >= 0 && shape[own] != 1 ? own : kUncut);
  }
  return sources;
}

// For one of the two axes of the matrices.
Sources SourcesOfProduct(const MatrixProduct& product, bool cuts_rows) {
  if (cuts_rows) return {{RankOf(product.a) - (product.transposes_a ? 1 : 2), kUncut}};
  return {{kUncut, RankOf(product.b) - (product.transposes_b ? 2 : 1)}};
}

Sources SourcesOfReduction(mlir::Operation* op, int axis) {
  const std::optional<Ints> reduced = ConstantInts(op->getOperand(1));
  if (!reduced) return std::nullopt;
  const int rank = RankOf(op->getOperand(0));
  for (int own = 0, position = 0; own < rank; ++own) {
    const bool stays =
        !llvm::is_contained(*reduced, own) && !llvm::is_contained(*reduced, own - rank);
    if (stays && position == axis) return {{own, kUncut}};
    if (stays || Attr<bool>(op, "keep_dims")) ++position;
  }
  return std::nullopt;
}

// The axis has to come through the reshape as it is.
Sources SourcesOfReshape(mlir::Operation* op, const Shape& result, int axis) {
  const Shape input = *ShapeOf(op->getOperand(0));
  const int64_t inner = result.Product(axis + 1, result.rank());
  if (!IsConstant(op->getOperand(1)) || inner < 1) return std::nullopt;
  for (int own = 0; own < input.rank(); ++own) {
    if (input[own] == result[axis] && input.Product(own + 1, input.rank()) == inner) {
      return {{own, kUncut}};
    }
  }
  return std::nullopt;
}

Sources SourcesOf(mlir::Operation* op, int axis) {
  // Integer arithmetic could fail in the rows that are no longer computed.
  if (op->getNumResults() != 1 || !kFloatTypes.contains(DTypeOf(op->getResult(0))) ||
      llvm::any_of(op->getOperands(), [](mlir::Value operand) { return RankOf(operand) < 0; })) {
    return std::nullopt;
  }
  const Shape result = *ShapeOf(op->getResult(0));
  if (const std::optional<MatrixProduct> product = MatrixProductOf(op)) {
    const int from_end = result.rank() - axis;
    return from_end > 2 ? SourcesByBroadcast(op, result, axis)
                        : SourcesOfProduct(*product, /*cuts_rows=*/from_end == 2);
  }
  if (IsAnyOf(op, {"Mean", "Sum", "Max", "Min"})) return SourcesOfReduction(op, axis);
  if (Is(op, "Reshape")) return SourcesOfReshape(op, result, axis);
  if (const std::optional<Ints> axes = PermutationOf(op)) {
    return {{static_cast<int>((*axes)[axis]), kUncut}};
  }
  if (IsElementwise(op) || (IsAnyOf(op, {"Softmax", "LogSoftmax"}) && axis + 1 < result.rank()) ||
      IsLastAxisBiasAdd(op)) {
    return SourcesByBroadcast(op, result, axis);
  }
  return std::nullopt;
}

class Narrowing {
 public:
  Narrowing(mlir::Operation* slicer, const AxisSlice& slice) : slicer_(slicer), slice_(slice) {
    Demand(slicer->getOpOperand(0), slice.axis);
    while (!ready_.empty()) {
      const auto [op, axis] = ready_.pop_back_val();
      const Sources sources = SourcesOf(op, axis);
      if (!sources) continue;
      narrowed_.insert({op, {axis, *sources}});
      for (const auto [use, source] : llvm::zip(op->getOpOperands(), *sources)) Demand(use, source);
    }
  }

  // The cuts at its edge cost something, which elementwise ops alone may not earn back.
  bool Pays() const {
    return llvm::any_of(llvm::make_first_range(narrowed_),
                        [](mlir::Operation* op) { return MatrixProductOf(op).has_value(); });
  }

  bool Apply(Rewriter& rewriter) {
    for (const auto& [op, cut] : llvm::reverse(narrowed_)) {
      rewriter.InsertBefore(op);
      llvm::SmallVector<mlir::Value> operands;
      for (const auto [operand, axis] : llvm::zip(op->getOperands(), cut.sources)) {
        operands.push_back(axis == kUncut ? operand : Narrow(operand, axis, rewriter));
      }
      if (Is(op, "Reshape")) {
        Ints sizes = *ConstantInts(operands[1]);
        if (sizes[cut.axis] != kUnknownSize) sizes[cut.axis] = slice_.count;
        operands[1] = rewriter.IntVector(sizes, DTypeOf(operands[1]));
      }
      narrow_[op->getResult(0)] = rewriter.Rebuild(op, operands)->getResult(0);
    }
    rewriter.InsertBefore(slicer_);
    mlir::Value result = narrow_[slicer_->getOperand(0)];
    if (slice_.drops_axis) {
      result =
          rewriter.Build("Squeeze", result, {{"squeeze_dims", std::vector<int64_t>{slice_.axis}}});
    }
    return rewriter.Replace(slicer_, result);
  }

 private:
  struct Cut {
    int axis;
    llvm::SmallVector<int, 2> sources;
  };

  // A value can be narrowed once all its uses have asked for the same axis.
  void Demand(mlir::OpOperand& use, int axis) {
    mlir::Operation* producer = use.get().getDefiningOp();
    if (axis == kUncut || producer == nullptr || producer->getBlock() != slicer_->getBlock())
      return;
    if (use.get().hasNUses(++demands_[{use.get(), axis}])) ready_.emplace_back(producer, axis);
  }

  mlir::Value Narrow(mlir::Value value, int axis, Rewriter& rewriter) const {
    if (const mlir::Value narrow = narrow_.lookup(value)) return narrow;
    Ints begin(RankOf(value), 0);
    Ints size(RankOf(value), -1);
    begin[axis] = slice_.first;
    size[axis] = slice_.count;
    return rewriter.Build("Slice", {value, rewriter.IntVector(begin, DType::kInt64),
                                    rewriter.IntVector(size, DType::kInt64)});
  }

  mlir::Operation* slicer_;
  AxisSlice slice_;
  llvm::DenseMap<std::pair<mlir::Value, int>, unsigned> demands_;
  llvm::SmallVector<std::pair<mlir::Operation*, int>> ready_;
  llvm::MapVector<mlir::Operation*, Cut> narrowed_;  // Users before their producers.
  llvm::DenseMap<mlir::Value, mlir::Value> narrow_;
};

bool PushSlice(mlir::Operation* op, Rewriter& rewriter) {
  const std::optional<AxisSlice> slice = AxisSliceOf(op);
  if (!slice || slice->axis == AxisSlice::kWhole ||
      slice->count == (*ShapeOf(op->getOperand(0)))[slice->axis]) {
    return false;
  }
  Narrowing narrowing(op, *slice);
  return narrowing.Pays() && narrowing.Apply(rewriter);
}

}  // namespace

absl::Status PushSlices(mlir::ModuleOp module) {
  return ApplyRules(module, {PushSlice}) ? Simplify(module) : absl::OkStatus();
}

}  // namespace tenon::compiler
