// Turns a float32 convolution with a constant filter, and the ops after it, into one fused op.
#include <algorithm>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/epilogue.h"
#include "compiler/passes/patterns/windows.h"
#include "compiler/quant/quant.h"
#include "ops/engines/winograd.h"

namespace tenon::compiler {
namespace {

using List = std::vector<int64_t>;

// The ops after a convolution that it takes over:
//   activation(residual + reshape(convolution) * scale + bias)
struct Epilogue {
  Epilogue(mlir::Operation* convolution, int64_t filters, bool takes_residual)
      : last(convolution), scale(filters, 1), bias(filters, 0) {
    TakeAffineOps();
    // A 1-D convolution is a 2-D one between an ExpandDims and a Squeeze.
    mlir::Operation* user = SoleUser(result());
    if (Is(user, "Squeeze") && filters > 1 && RankOf(user->getResult(0)) > 0) {
      last = squeeze = user;
      TakeAffineOps();
    } else if (const auto sum = FindResidualSum(result()); sum && takes_residual) {
      last = sum->op;
      residual = sum->residual;
    }
    if (const auto applied = FindActivation(result())) {
      last = applied->op;
      activation = applied->activation;
    }
  }

  mlir::Value result() const { return last->getResult(0); }

  void TakeAffineOps() {
    while (const std::optional<ChannelAffine> affine = FindChannelAffine(result())) {
      for (size_t i = 0; i < affine->scale.size(); ++i) {
        scale[i] *= affine->scale[i];
        bias[i] *= affine->scale[i];
      }
      for (size_t i = 0; i < affine->shift.size(); ++i) bias[i] += affine->shift[i];
      last = affine->op;
    }
  }

  mlir::Operation* last;
  mlir::Operation* squeeze = nullptr;
  std::vector<float> scale;
  std::vector<float> bias;
  mlir::Value residual;
  Activation activation = Activation::kNone;
};

// A fused op's name, and its filter as it wants it.
struct StoredFilter {
  std::string_view op;
  mlir::Value filter;
};

absl::StatusOr<StoredFilter> Store(const ConvSpec& spec, bool depthwise, const Tensor& plain,
                                   const std::vector<float>& scale, Rewriter& rewriter) {
  std::vector<float> weights(plain.values<float>().begin(), plain.values<float>().end());
  for (size_t row = 0; row < weights.size(); row += spec.filters) {
    for (int64_t i = 0; i < spec.filters; ++i) weights[row + i] *= scale[i];
  }
  if (!AreFinite(weights)) return OutOfRange("not finite");
  const Window& window = spec.window;
  Shape shape = {window.height.taps, window.width.taps, spec.group_channels(), spec.filters};
  if (depthwise) {
    shape[2] = spec.groups;
    shape[3] = spec.group_filters();
    TENON_ASSIGN_OR_RETURN(const Tensor filter, Tensor::FromValues<float>(shape, weights));
    return StoredFilter{"_FusedDepthwiseConv2D", rewriter.Constant(filter)};
  }
  if (const std::optional<int> tile = ChooseWinogradTile(spec)) {
    shape = WinogradFilterShape(*tile, window.channels, spec.filters);
    TENON_ASSIGN_OR_RETURN(Tensor filter, Tensor::Allocate(DType::kFloat32, shape));
    TransformWinogradFilter(*tile, weights.data(), window.channels, spec.filters,
                            filter.mutable_data<float>());
    if (AreFinite(filter.values<float>()))
      return StoredFilter{"_WinogradConv2D", rewriter.Constant(filter)};
    shape = {kWinogradTaps, kWinogradTaps, window.channels, spec.filters};
  }
  TENON_ASSIGN_OR_RETURN(Tensor filter, Tensor::Allocate(DType::kFloat32, shape));
  PackFilter(weights.data(), spec.Terms(), spec.filters, spec.groups, filter.mutable_data<float>());
  return StoredFilter{"_PackedConv2D", rewriter.Constant(filter)};
}

// The same in ops, which will run at load.
absl::StatusOr<StoredFilter> StoreAtLoad(const ConvSpec& spec, bool depthwise, mlir::Value filter,
                                         const std::vector<float>& scale, Rewriter& rewriter) {
  if (!AreFinite(scale)) return OutOfRange("not finite");
  const auto reshape = [&](int64_t rows, int64_t columns) {
    const Ints sizes = {spec.window.height.taps, spec.window.width.taps, rows, columns};
    filter = rewriter.Build("Reshape", {filter, rewriter.IntVector(sizes, DType::kInt64)});
  };
  reshape(spec.group_channels(), spec.filters);
  TENON_ASSIGN_OR_RETURN(const Tensor factors, Tensor::FromValues<float>({spec.filters}, scale));
  filter = rewriter.Build("Mul", {filter, rewriter.Constant(factors)});
  if (depthwise) {
    reshape(spec.groups, spec.group_filters());
    return StoredFilter{"_FusedDepthwiseConv2D", filter};
  }
  const int64_t tile = ChooseWinogradTile(spec).value_or(0);
  return StoredFilter{
      tile == 0 ? "_PackedConv2D" : "_WinogradConv2D",
      rewriter.Build("_PackWeights", filter, {{"groups", spec.groups}, {"winograd_tile", tile}})};
}

bool FuseConvolution(mlir::Operation* op, Rewriter& rewriter) {
  std::optional<ConvolutionNode> node = ConvolutionNode::Of(op);
  if (!node || DTypeOf(op->getResult(0)) != DType::kFloat32) return false;
  const std::optional<Tensor> filter = ConstantOf(op->getOperand(1));
  if (!filter && !quant::IsWidenedWeights(op->getOperand(1))) return false;
  ConvSpec& spec = node->spec;
  const mlir::Value input = op->getOperand(0);
  const bool depthwise = spec.groups > 1 && spec.group_channels() == 1;
  spec.skip_zeros = filter && FollowsRelu(input);

  const Epilogue epilogue(op, spec.filters, /*takes_residual=*/!depthwise);
  if (!AreFinite(epilogue.bias)) return false;
  rewriter.InsertBefore(epilogue.last);
  const absl::StatusOr<StoredFilter> stored =
      filter ? Store(spec, depthwise, *filter, epilogue.scale, rewriter)
             : StoreAtLoad(spec, depthwise, op->getOperand(1), epilogue.scale, rewriter);
  const absl::StatusOr<Tensor> bias = Tensor::FromValues<float>({spec.filters}, epilogue.bias);
  if (!stored.ok() || !bias.ok()) return false;

  llvm::SmallVector<mlir::Value> operands = {input, stored->filter, rewriter.Constant(*bias)};
  if (epilogue.residual) operands.push_back(epilogue.residual);
  Attributes attributes = AttributesOf(node->window, {{"activation", NameOf(epilogue.activation)}});
  if (stored->op == "_PackedConv2D" && spec.skip_zeros) attributes.push_back({"skip_zeros", true});
  mlir::Value fused = rewriter.Build(stored->op, operands, attributes);
  fused.setType(op->getResult(0).getType());
  if (epilogue.squeeze != nullptr) fused = rewriter.Rebuild(epilogue.squeeze, fused)->getResult(0);
  return rewriter.Replace(epilogue.last, fused);
}

// Whether one image would not stay in the L2 caches beside its neighbours and the weights.
bool IsLarge(mlir::Value images) {
  constexpr int64_t kCachedFloats = 128 * 1024;
  const PartialShape shape = ShapeOf(images);
  const int64_t floats = shape && shape->rank() == 4 ? shape->Product(1, 4) : kUnknownSize;
  return !IsKnown(floats) || floats > kCachedFloats;
}

// A depthwise convolution joins the packed ones on either side of it.
bool ChainConvolutions(mlir::Operation* op, Rewriter& rewriter) {
  if (!Is(op, "_FusedDepthwiseConv2D") || op->getNumOperands() != 3) return false;
  const mlir::Value input = op->getOperand(0);
  const mlir::Value output = op->getResult(0);
  if (!IsLarge(input) && !IsLarge(output)) return false;
  llvm::SmallVector<mlir::Operation*> stages = {op};
  mlir::Operation* before = FusibleProducer(input, "_PackedConv2D");
  if (before != nullptr && before->getNumOperands() == 3) stages.insert(stages.begin(), before);
  mlir::Operation* after = SoleUser(output);
  if (Is(after, "_PackedConv2D") && after->getOperand(0) == output) stages.push_back(after);
  if (stages.size() == 1) return false;

  llvm::SmallVector<mlir::Value> operands = {stages.front()->getOperand(0)};
  List depthwise, strides, dilations, explicit_paddings;
  std::vector<std::string> paddings, activations;
  for (mlir::Operation* stage : stages) {
    const std::optional<WindowAttributes> window = WindowOf(stage);
    if (!window) return false;
    llvm::append_range(operands, stage->getOperands().drop_front());
    depthwise.push_back(stage == op ? 1 : 0);
    llvm::append_range(strides, window->strides);
    llvm::append_range(dilations, window->dilations);
    llvm::append_range(explicit_paddings, window->explicit_paddings);
    paddings.push_back(NameOf(window->padding));
    activations.push_back(Attr<std::string>(stage, "activation"));
  }
  rewriter.InsertBefore(stages.back());
  return rewriter.Replace(stages.back(), rewriter.Build("_ConvChain", operands,
                                                        {{"depthwise", depthwise},
                                                         {"strides", strides},
                                                         {"dilations", dilations},
                                                         {"paddings", paddings},
                                                         {"explicit_paddings", explicit_paddings},
                                                         {"activations", activations}}));
}

}  // namespace

absl::Status FuseConvolutions(mlir::ModuleOp module) {
  ApplyRules(module, {FuseConvolution});
  ApplyRules(module, {ChainConvolutions});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
