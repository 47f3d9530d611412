// XLA's programs spell out what TensorFlow has one op for. Under that op's name it gets a better
// kernel, or fuses with its neighbours.
#include "compiler/ir/columns.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

bool ReducesLastAxis(mlir::Operation* op, bool keeps_it) {
  return IsAnyOf(op, {"Max", "Mean", "Min", "Sum"}) && Attr<bool>(op, "keep_dims") == keeps_it &&
         IsLastAxis(op->getOperand(1), op->getOperand(0));
}

// `x` with one more axis at the end, if it is a function of reductions that can simply keep theirs.
mlir::Value WithLastAxis(mlir::Value x, Rewriter& rewriter, int& budget) {
  mlir::Operation* op = x.getDefiningOp();
  if (--budget < 0 || op == nullptr) return nullptr;
  if (ReducesLastAxis(op, /*keeps_it=*/false)) {
    rewriter.InsertBefore(op);
    return rewriter.Build(OpName(op), op->getOperands(), {{"keep_dims", true}});
  }
  if (!IsElementwise(op)) return nullptr;
  llvm::SmallVector<mlir::Value> operands = op->getOperands();
  for (mlir::Value& operand : operands) {
    if (IsConstant(operand) && RankOf(operand) == 0) continue;
    operand = WithLastAxis(operand, rewriter, budget);
    if (!operand) return nullptr;
  }
  rewriter.InsertBefore(op);
  return rewriter.Rebuild(op, operands)->getResult(0);
}

// A reduction that drops its axis, only for it to be put back.
bool SkipRestoringAxis(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"ExpandDims", "Reshape"})) return false;
  PartialShape shape = ShapeOf(op->getOperand(0));
  const PartialShape result = ShapeOf(op->getResult(0));
  if (!shape || !result) return false;
  shape->Append(1);
  int budget = 24;  // Enough for a variance in any spelling.
  const mlir::Value kept =
      MustBeEqual(*shape, *result) ? WithLastAxis(op->getOperand(0), rewriter, budget) : nullptr;
  return kept && HaveSameShape(kept, op->getResult(0)) && rewriter.Replace(op, kept);
}

// Where sizes are dynamic, adding an axis of size one is spelled as a broadcast.
bool DropIdleBroadcast(mlir::Operation* op, Rewriter& rewriter) {
  return Is(op, "BroadcastTo") && HaveSameShape(op->getOperand(0), op->getResult(0)) &&
         rewriter.Replace(op, op->getOperand(0));
}

bool RecognizeMean(mlir::Operation* op, Rewriter& rewriter) {
  mlir::Operation* sum = Is(op, "RealDiv") ? FusibleProducer(op->getOperand(0), "Sum") : nullptr;
  if (sum == nullptr || DTypeOf(op->getResult(0)) != DType::kFloat32) return false;
  const std::optional<Ints> axes = ConstantInts(sum->getOperand(1));
  const PartialShape shape = ShapeOf(sum->getOperand(0));
  if (!axes || !shape) return false;
  double count = 1;
  for (int axis = 0; axis < shape->rank(); ++axis) {
    if (!llvm::is_contained(*axes, axis) && !llvm::is_contained(*axes, axis - shape->rank()))
      continue;
    if ((*shape)[axis] <= 0) return false;
    count *= static_cast<double>((*shape)[axis]);
  }
  return IsScalar(op->getOperand(1), count) &&
         rewriter.Replace(op, rewriter.Build("Mean", sum->getOperands(),
                                             {{"keep_dims", Attr<bool>(sum, "keep_dims")}}));
}

// exp(x - max(x)) / sum(exp(x - max(x)))
bool RecognizeSoftmax(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "RealDiv") || DTypeOf(op->getResult(0)) != DType::kFloat32) return false;
  const auto is_row = [](mlir::Value total, std::string_view name, mlir::Value terms) {
    mlir::Operation* reduction = Producer(total, name);
    return ReducesLastAxis(reduction, /*keeps_it=*/true) && reduction->getOperand(0) == terms;
  };
  mlir::Operation* exp = Producer(op->getOperand(0), "Exp");
  mlir::Operation* shift = exp == nullptr ? nullptr : FusibleProducer(exp->getOperand(0), "Sub");
  return shift != nullptr && exp->getResult(0).hasNUses(2) &&
         is_row(op->getOperand(1), "Sum", op->getOperand(0)) &&
         is_row(shift->getOperand(1), "Max", shift->getOperand(0)) &&
         rewriter.Replace(op, rewriter.Build("Softmax", shift->getOperand(0)));
}

// 1 / (1 + exp(-x))
bool RecognizeSigmoid(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "RealDiv") || !IsScalar(op->getOperand(0), 1)) return false;
  mlir::Operation* sum = FusibleProducer(op->getOperand(1), "AddV2");
  if (sum == nullptr) return false;
  const int one = IsScalar(sum->getOperand(0), 1) ? 0 : 1;
  mlir::Operation* exp = FusibleProducer(sum->getOperand(1 - one), "Exp");
  mlir::Operation* negation = exp == nullptr ? nullptr : Producer(exp->getOperand(0), "Neg");
  return negation != nullptr && IsScalar(sum->getOperand(one), 1) &&
         rewriter.Replace(op, rewriter.Build("Sigmoid", negation->getOperand(0)));
}

// A gather that takes all there is at one index, as an embedding lookup does.
bool RecognizeLookup(mlir::Operation* op, Rewriter& rewriter) {
  using Axes = std::vector<int64_t>;
  if (!Is(op, "_HloGather") || RankOf(op->getResult(0)) < 0) return false;
  const Axes indexed = Attr<Axes>(op, "start_index_map");
  const std::optional<Ints> slice = ConstantInts(op->getOperand(2));
  if (!slice || indexed.size() != 1 || Attr<Axes>(op, "collapsed_slice_dims") != indexed ||
      !Attr<Axes>(op, "operand_batching_dims").empty()) {
    return false;
  }
  const int axis = static_cast<int>(indexed[0]);
  Shape whole = *ShapeOf(op->getOperand(0));
  const int64_t rows = std::exchange(whole[axis], 1);
  const int batch_rank = RankOf(op->getResult(0)) - whole.rank() + 1;
  Axes in_place;
  for (int i = 0; i < whole.rank(); ++i) {
    if (i != axis) in_place.push_back(i < axis ? i : i + batch_rank - 1);
  }
  if (rows <= 0 || whole != Shape(*slice) || Attr<Axes>(op, "offset_dims") != in_place)
    return false;
  mlir::Value indices = op->getOperand(1);
  if (RankOf(indices) > batch_rank) {
    indices = rewriter.Build("Squeeze", indices,
                             {{"squeeze_dims", Axes{Attr<int64_t>(op, "index_vector_dim")}}});
  }
  indices = rewriter.Build("ClipByValue", {indices, rewriter.IntScalar(0, DType::kInt64),
                                           rewriter.IntScalar(rows - 1, DType::kInt64)});
  return rewriter.Replace(
      op, rewriter.Build("GatherV2", {op->getOperand(0), indices, rewriter.IntScalar(axis)}));
}

}  // namespace

absl::Status RecognizeIdioms(mlir::ModuleOp module) {
  // The first rule copies ops, whose twins must merge before the others count uses.
  if (ApplyRules(module, {SkipRestoringAxis, DropIdleBroadcast}))
    TENON_RETURN_IF_ERROR(Simplify(module));
  ApplyRules(module, {RecognizeMean, RecognizeSoftmax, RecognizeSigmoid, RecognizeLookup});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
