// Sideways fusion of dense layers. A narrow layer fills few lanes and waits on its own sums, and a
// small one is not worth a second thread; side by side, several of them do better at both.
#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/dense_layer.h"
#include "ops/engines/gemm.h"

namespace tenon::compiler {
namespace {

// Weights that others use would be copied, and a residual would have to be joined on every run.
std::optional<DenseLayer> MergeableLayer(mlir::Operation* op) {
  std::optional<DenseLayer> layer = DenseLayer::Of(op);
  if (!layer || layer->residual || !layer->weights.hasOneUse() || !layer->ConstantBias()) {
    return std::nullopt;
  }
  return layer;
}

// Whether the gain outweighs splitting the result, which is a copy if there are several rows.
bool GainsFromCompany(const DenseLayer& layer) {
  constexpr int64_t kEnoughRows = 16;
  constexpr int64_t kEnoughWeights = 128 << 10;
  constexpr int64_t kInputsThatHideACopy = 64;
  if (layer.units() < kPanelColumns) return true;
  const Shape shape = *ShapeOf(layer.x);
  double least_rows = 1;
  for (const int64_t size : shape.Slice(0, shape.rank() - 1))
    least_rows *= std::max<int64_t>(size, 1);
  return least_rows < kEnoughRows && layer.inputs() >= kInputsThatHideACopy &&
         layer.inputs() * layer.units() < kEnoughWeights;
}

// Where the layer's result, after any further layers, is among the operands of a join. Layers that
// are merged in this order leave results that are joined already.
unsigned PlaceInJoin(mlir::Operation* op) {
  while (mlir::Operation* user = SoleUser(op->getResult(0))) {
    if (IsAnyOf(user, {"ConcatV2", "Pack"})) return op->use_begin()->getOperandNumber();
    if (!Is(user, "_PackedMatMul")) break;
    op = user;
  }
  return std::numeric_limits<unsigned>::max();
}

absl::StatusOr<Tensor> Concatenate(Rewriter& rewriter, std::vector<Tensor> parts) {
  parts.push_back(Tensor::Scalar(int32_t{-1}));
  return Evaluate(rewriter.context(), "ConcatV2", parts);
}

// Replaces `ops` by one layer on `x` with these weights, and a split of its result.
bool ReplaceLayers(llvm::ArrayRef<mlir::Operation*> ops, mlir::Value x,
                   const absl::StatusOr<Tensor>& weights, Rewriter& rewriter) {
  std::vector<Tensor> biases;
  Ints sizes;
  bool has_bias = false;
  bool skip_zeros = true;
  for (mlir::Operation* op : ops) {
    const DenseLayer layer = *DenseLayer::Of(op);
    biases.push_back(*layer.ConstantBias());
    sizes.push_back(layer.units());
    has_bias |= layer.bias != nullptr;
    skip_zeros &= layer.skip_zeros;
  }
  const absl::StatusOr<Tensor> bias = Concatenate(rewriter, std::move(biases));
  if (!weights.ok() || !bias.ok()) return false;
  rewriter.InsertBefore(*std::ranges::min_element(ops, &mlir::Operation::isBeforeInBlock));
  const DenseLayer merged = {.x = x,
                             .weights = rewriter.Constant(*weights),
                             .bias = has_bias ? rewriter.Constant(*bias) : nullptr,
                             .activation = DenseLayer::Of(ops.front())->activation,
                             .skip_zeros = skip_zeros};
  mlir::Operation* split = rewriter.BuildOp(
      "SplitV", {merged.Build(rewriter), rewriter.IntVector(sizes), rewriter.IntScalar(-1)}, {},
      std::vector(ops.size(), DType::kFloat32));
  for (auto [op, part] : llvm::zip_equal(ops, split->getResults())) rewriter.Replace(op, part);
  return true;
}

absl::StatusOr<Tensor> WeightsSideBySide(llvm::ArrayRef<mlir::Operation*> ops, Rewriter& rewriter) {
  std::vector<Tensor> parts;
  for (mlir::Operation* op : ops) {
    TENON_ASSIGN_OR_RETURN(parts.emplace_back(), UnpackWeights(*ConstantOf(op->getOperand(1))));
  }
  TENON_ASSIGN_OR_RETURN(const Tensor joined, Concatenate(rewriter, std::move(parts)));
  return PackWeights(joined);
}

// Layers on one input become one wider layer.
bool MergeSiblings(mlir::Operation* op, Rewriter& rewriter) {
  const std::optional<DenseLayer> layer = MergeableLayer(op);
  if (!layer || !GainsFromCompany(*layer)) return false;
  llvm::SmallVector<mlir::Operation*> siblings;
  for (mlir::Operation* user : layer->x.getUsers()) {
    const std::optional<DenseLayer> other = MergeableLayer(user);
    if (other && other->x == layer->x && user->getBlock() == op->getBlock() &&
        other->inputs() == layer->inputs() && other->activation == layer->activation &&
        GainsFromCompany(*other)) {
      siblings.push_back(user);
    }
  }
  if (siblings.size() < 2) return false;
  llvm::sort(siblings, [](mlir::Operation* a, mlir::Operation* b) {
    return PlaceInJoin(a) != PlaceInJoin(b) ? PlaceInJoin(a) < PlaceInJoin(b)
                                            : a->isBeforeInBlock(b);
  });
  return ReplaceLayers(siblings, layer->x, WeightsSideBySide(siblings, rewriter), rewriter);
}

// What `op` cuts along the last axis into equal parts, if it does that.
mlir::Value EvenlySplitValue(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Split", "SplitV"})) return nullptr;
  const mlir::Value whole = op->getOperand(Is(op, "Split") ? 1 : 0);
  const std::optional<int64_t> axis = ConstantInt(op->getOperand(Is(op, "Split") ? 0 : 2));
  const PartialShape shape = ShapeOf(whole);
  if (!shape || shape->rank() == 0 || (axis != -1 && axis != shape->rank() - 1)) return nullptr;
  const bool is_even = llvm::all_of(op->getResults(), [&](mlir::Value part) {
    return RankOf(part) > 0 && ShapeOf(part)->back() > 0 &&
           ShapeOf(part)->back() * op->getNumResults() == shape->back();
  });
  return is_even ? whole : nullptr;
}

// Like layers on all the parts of a split become one layer of groups.
bool MergeParallelLayers(mlir::Operation* op, Rewriter& rewriter) {
  const mlir::Value whole = EvenlySplitValue(op);
  if (!whole || op->getNumResults() < 2) return false;
  llvm::SmallVector<mlir::Operation*> layers;
  std::vector<Tensor> weights;
  for (const mlir::Value part : op->getResults()) {
    layers.push_back(SoleUser(part));
    const std::optional<DenseLayer> layer = MergeableLayer(layers.back());
    if (!layer || layer->x != part) return false;
    const DenseLayer first = *DenseLayer::Of(layers.front());
    if (ShapeOf(layer->weights) != ShapeOf(first.weights) ||
        layer->activation != first.activation) {
      return false;
    }
    weights.push_back(*ConstantOf(layer->weights));
  }
  return ReplaceLayers(layers, whole, Evaluate(rewriter.context(), "Pack", weights), rewriter);
}

// Joining the parts of a split again, in order, moves nothing.
bool RejoinSplit(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"ConcatV2", "Pack"})) return false;
  const bool stacks = Is(op, "Pack");
  const mlir::ValueRange parts = op->getOperands().drop_back(stacks ? 0 : 1);
  mlir::Operation* split = parts.empty() ? nullptr : parts.front().getDefiningOp();
  const mlir::Value whole = EvenlySplitValue(split);
  if (!whole || !llvm::equal(parts, split->getResults())) return false;
  const int last_axis = RankOf(whole) - 1;
  const std::optional<int64_t> axis =
      stacks ? Attr<int64_t>(op, "axis") : ConstantInt(op->getOperands().back());
  if (axis != last_axis && axis != (stacks ? -2 : -1)) return false;
  if (!stacks) return rewriter.Replace(op, whole);

  Shape shape = *WithoutNames(ShapeOf(parts.front()));
  if (std::ranges::count_if(shape, [](int64_t size) { return size <= 0; }) > 1) return false;
  shape.Insert(last_axis, std::ssize(parts));
  return rewriter.Replace(
      op, rewriter.Build("Reshape", {whole, rewriter.IntVector(Ints(shape.begin(), shape.end()),
                                                               DType::kInt64)}));
}

}  // namespace

absl::Status MergeMatMuls(mlir::ModuleOp module) {
  ApplyRules(module, {MergeSiblings, MergeParallelLayers, RejoinSplit});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
