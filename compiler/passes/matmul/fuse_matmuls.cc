// Turns products with constant weights into _PackedMatMul, which takes over the ops around it.
#include <optional>
#include <vector>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/dense_layer.h"
#include "compiler/passes/patterns/epilogue.h"
#include "compiler/passes/patterns/spellings.h"

namespace tenon::compiler {
namespace {

// Nothing unless `op` multiplies float32 matrices by one constant matrix. Where its ranks may be
// wrong, it is left to report that.
std::optional<MatrixProduct> MatchProductWithWeights(mlir::Operation* op) {
  std::optional<MatrixProduct> product = MatrixProductOf(op);
  const std::optional<Tensor> weights = product ? ConstantOf(product->b) : std::nullopt;
  if (!weights || weights->dtype() != DType::kFloat32) return std::nullopt;
  const int rank = RankOf(product->a);
  if (weights->rank() < 2 || rank < weights->rank() || (rank > 2 && !product->broadcasts) ||
      weights->shape().Product(0, weights->rank() - 2) != 1 || weights->num_elements() == 0) {
    return std::nullopt;
  }
  return product;
}

mlir::Value SwapLastAxes(mlir::Value x, Rewriter& rewriter) {
  Ints axes;
  for (int axis = 0; axis < RankOf(x); ++axis) axes.push_back(axis);
  std::swap(axes[axes.size() - 1], axes[axes.size() - 2]);
  return rewriter.Transpose(x, axes);
}

// Converts every product with these weights at once, so that they go on sharing them.
bool PackConstantWeights(mlir::Operation* op, Rewriter& rewriter) {
  const std::optional<MatrixProduct> product = MatchProductWithWeights(op);
  if (!product) return false;
  const mlir::Value weights = op->getOperand(1);
  const Tensor plain = *ConstantOf(weights);
  const absl::StatusOr<Tensor> packed =
      PackWeights(plain.View(plain.shape().Slice(plain.rank() - 2)), product->transposes_b);
  if (!packed.ok()) return false;
  rewriter.InsertAfter(weights);
  DenseLayer layer = {.weights = rewriter.Constant(*packed)};
  for (mlir::OpOperand* use : llvm::to_vector(llvm::make_pointer_range(weights.getUses()))) {
    mlir::Operation* user = use->getOwner();
    const std::optional<MatrixProduct> its = MatchProductWithWeights(user);
    if (use->getOperandNumber() != 1 || !its || its->transposes_b != product->transposes_b)
      continue;
    rewriter.InsertBefore(user);
    rewriter.SetLocation(user->getLoc());
    layer.x = its->transposes_a ? SwapLastAxes(its->a, rewriter) : its->a;
    rewriter.Replace(user, layer.Build(rewriter));
  }
  return true;
}

// A layer that may take over more. Its result is looked at through a Reshape that keeps the last
// axis, which is how Keras applies a dense layer to a sequence.
class OpenLayer {
 public:
  static std::optional<OpenLayer> Of(mlir::Operation* op) {
    std::optional<DenseLayer> layer = DenseLayer::Of(op);
    if (!layer || layer->has_activation()) return std::nullopt;
    mlir::Operation* reshape = SoleUser(op->getResult(0));
    const PartialShape shape =
        Is(reshape, "Reshape") ? ShapeOf(reshape->getResult(0)) : std::nullopt;
    const bool keeps_units = shape && shape->rank() > 0 && shape->back() == layer->units();
    return OpenLayer(*std::move(layer), op, keeps_units ? reshape : nullptr);
  }

  mlir::Value result() const { return (reshape_ == nullptr ? op_ : reshape_)->getResult(0); }
  bool is_reshaped() const { return reshape_ != nullptr; }

  // Puts the layer, as it is now, in the place of `last`.
  bool Absorb(mlir::Operation* last, Rewriter& rewriter) const {
    rewriter.InsertBefore(last);
    mlir::Value fused = layer.Build(rewriter);
    fused.setType(op_->getResult(0).getType());
    if (reshape_ != nullptr) {
      fused = rewriter.Rebuild(reshape_, {fused, reshape_->getOperand(1)})->getResult(0);
    }
    return rewriter.Replace(last, fused);
  }

  DenseLayer layer;

 private:
  OpenLayer(DenseLayer dense, mlir::Operation* op, mlir::Operation* reshape)
      : layer(std::move(dense)), op_(op), reshape_(reshape) {}

  mlir::Operation* op_;
  mlir::Operation* reshape_;
};

// Fails where the result is not finite: the model's own order of operations might not overflow.
absl::StatusOr<Tensor> Combine(Rewriter& rewriter, std::string_view op, const Tensor& tensor,
                               const Shape& shape, const std::vector<float>& values) {
  TENON_ASSIGN_OR_RETURN(Tensor result,
                         Evaluate(rewriter.context(), op,
                                  {tensor, Tensor::Borrow(DType::kFloat32, shape, values.data())}));
  if (!AreFinite(result.values<float>())) return OutOfRange("not finite");
  return result;
}

// Multiplies the weights by `scale`, of that shape. Weights that others use stay as they are.
absl::Status ScaleWeights(DenseLayer& layer, const Shape& shape, const std::vector<float>& scale,
                          Rewriter& rewriter) {
  if (!layer.weights.hasOneUse()) return FailedPrecondition("shared");
  TENON_ASSIGN_OR_RETURN(Tensor weights, UnpackWeights(*ConstantOf(layer.weights)));
  TENON_ASSIGN_OR_RETURN(weights, Combine(rewriter, "Mul", weights, shape, scale));
  TENON_ASSIGN_OR_RETURN(weights, PackWeights(weights));
  layer.weights = rewriter.Constant(weights);
  return absl::OkStatus();
}

bool FoldChannelAffine(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<OpenLayer> open = OpenLayer::Of(op);
  const std::optional<ChannelAffine> affine =
      open ? FindChannelAffine(open->result()) : std::nullopt;
  if (!affine) return false;
  DenseLayer& layer = open->layer;
  const Shape row = {layer.units()};
  const bool scales = !affine->scale.empty();
  const std::optional<Tensor> old_bias = layer.ConstantBias();
  if (!old_bias || (scales && layer.residual)) return false;
  absl::StatusOr<Tensor> bias = *old_bias;
  if (scales) bias = Combine(rewriter, "Mul", *bias, row, affine->scale);
  if (bias.ok() && !affine->shift.empty())
    bias = Combine(rewriter, "AddV2", *bias, row, affine->shift);
  if (!bias.ok() || (scales && !ScaleWeights(layer, row, affine->scale, rewriter).ok()))
    return false;
  if (layer.bias || !affine->shift.empty()) layer.bias = rewriter.Constant(*bias);
  return open->Absorb(affine->op, rewriter);
}

// (x * scale) W is x (scale W).
bool FoldInputScale(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<DenseLayer> layer = DenseLayer::Of(op);
  mlir::Operation* scaling =
      layer && SoleUser(layer->x) != nullptr ? layer->x.getDefiningOp() : nullptr;
  if (!IsAnyOf(scaling, {"Div", "Mul", "RealDiv"})) return false;
  layer->x = scaling->getOperand(IsConstant(scaling->getOperand(0)) ? 1 : 0);
  // First, since a scale is spelled out for every column, however many a type declares.
  if (RankOf(layer->x) < 1 || ShapeOf(layer->x)->back() != layer->inputs()) return false;
  const std::optional<ChannelAffine> affine = FindChannelAffine(layer->x);
  if (!affine || affine->op != scaling ||
      !ScaleWeights(*layer, {layer->inputs(), 1}, affine->scale, rewriter).ok()) {
    return false;
  }
  return rewriter.Replace(op, layer->Build(rewriter));
}

bool FuseVariableBias(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<OpenLayer> open = OpenLayer::Of(op);
  mlir::Operation* sum = open && !open->layer.bias ? SoleUser(open->result()) : nullptr;
  if ((!IsAnyOf(sum, {"Add", "AddV2"}) && !IsLastAxisBiasAdd(sum)) || RankOf(open->result()) < 2 ||
      ShapeOf(sum->getOperand(1)) != Shape{open->layer.units()}) {
    return false;
  }
  open->layer.bias = sum->getOperand(1);
  return open->Absorb(sum, rewriter);
}

bool FuseResidual(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<OpenLayer> open = OpenLayer::Of(op);
  if (!open || open->layer.residual) return false;
  const std::optional<ResidualSum> sum = FindResidualSum(open->result());
  if (!sum) return false;
  open->layer.residual = sum->residual;
  if (open->is_reshaped()) {
    if (RankOf(op->getResult(0)) != 2) return false;
    rewriter.InsertBefore(sum->op);
    open->layer.residual =
        rewriter.Build("Reshape", {sum->residual, rewriter.IntVector({-1, open->layer.units()})});
  }
  return open->Absorb(sum->op, rewriter);
}

bool FuseActivation(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<OpenLayer> open = OpenLayer::Of(op);
  const std::optional<AppliedActivation> applied =
      open ? FindActivation(open->result()) : std::nullopt;
  if (!applied) return false;
  open->layer.activation = NameOf(applied->activation);
  return open->Absorb(applied->op, rewriter);
}

bool SkipZerosAfterRelu(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "_PackedMatMul") || Attr<bool>(op, "skip_zeros") || !FollowsRelu(op->getOperand(0))) {
    return false;
  }
  // Zero times infinity is NaN, which skipping would lose.
  const std::optional<Tensor> weights = ConstantOf(op->getOperand(1));
  if (!weights || !AreFinite(weights->values<float>())) return false;
  op->setAttr("skip_zeros", mlir::BoolAttr::get(rewriter.context(), true));
  return true;
}

}  // namespace

absl::Status FuseMatMuls(mlir::ModuleOp module) {
  ApplyRules(module, {PackConstantWeights, FoldChannelAffine, FuseVariableBias, FuseResidual,
                      FuseActivation, FoldInputScale});
  ApplyRules(module, {SkipZerosAfterRelu});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
