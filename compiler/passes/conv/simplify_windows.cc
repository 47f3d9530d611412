// Brings convolutions, pools and batch norms to the forms that fuse well.
#include <cmath>

#include "compiler/passes/passes.h"
#include "compiler/passes/patterns/epilogue.h"
#include "compiler/passes/patterns/windows.h"

namespace tenon::compiler {
namespace {

using List = std::vector<int64_t>;

bool IsWindowOp(mlir::Operation* op) {
  return IsAnyOf(op, {"AvgPool", "Conv2D", "DepthwiseConv2dNative", "MaxPool"});
}

// `op` with another input and window, and perhaps another name.
mlir::Value Rewindowed(Rewriter& rewriter, mlir::Operation* op, std::string_view name,
                       mlir::Value input, const Attributes& attributes) {
  llvm::SmallVector<mlir::Value> operands = op->getOperands();
  operands[0] = input;
  return rewriter.Build(name, operands, attributes);
}

// With constant statistics, a batch norm is a product and a sum, which fold into a convolution
// before it or fuse with their neighbours.
bool ExpandBatchNorm(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsAnyOf(op, {"FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"}) ||
      Attr<bool>(op, "is_training") || !op->getResults().drop_front().use_empty()) {
    return false;
  }
  const mlir::Value x = op->getOperand(0);
  const int rank = RankOf(x);
  if (DTypeOf(x) != DType::kFloat32 || (rank != 4 && rank != 5)) return false;
  const int axis = Attr<std::string>(op, "data_format").ends_with('C') ? rank - 1 : 1;
  const int64_t channels = (*ShapeOf(x))[axis];
  std::vector<Tensor> vectors;
  for (const mlir::Value operand : op->getOperands().drop_front()) {
    const std::optional<Tensor> vector = ConstantOf(operand);
    if (!vector || vector->shape() != Shape{channels}) return false;
    vectors.push_back(*vector);
  }

  const double epsilon = Attr<float>(op, "epsilon");
  std::vector<float> factors(channels);
  std::vector<float> shifts(channels);
  for (int64_t c = 0; c < channels; ++c) {
    const auto [scale, offset, mean, variance] =
        std::array{vectors[0].data<float>()[c], vectors[1].data<float>()[c],
                   vectors[2].data<float>()[c], vectors[3].data<float>()[c]};
    const double factor = scale / std::sqrt(variance + epsilon);
    factors[c] = static_cast<float>(factor);
    shifts[c] = static_cast<float>(offset - mean * factor);
  }
  if (!AreFinite(factors) || !AreFinite(shifts)) return false;
  Shape shape(Ints(rank - axis, 1));
  shape[0] = channels;
  const absl::StatusOr<Tensor> factor = Tensor::FromValues<float>(shape, factors);
  const absl::StatusOr<Tensor> shift = Tensor::FromValues<float>(shape, shifts);
  if (!factor.ok() || !shift.ok()) return false;
  const mlir::Value scaled = rewriter.Build("Mul", {x, rewriter.Constant(*factor)});
  return rewriter.Replace(op->getResult(0),
                          rewriter.Build("AddV2", {scaled, rewriter.Constant(*shift)}));
}

// An NCHW op becomes an NHWC one between transposes, which neighbours can cancel.
bool MoveChannelsLast(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsWindowOp(op) || RankOf(op->getOperand(0)) != 4) return false;
  std::optional<WindowAttributes> window = WindowOf(op);
  if (!window || window->layout != ImageLayout::kChannelsFirst) return false;
  const auto move_channels = [](List& list) {
    const int64_t each = std::ssize(list) / 4;
    std::rotate(list.begin() + each, list.begin() + 2 * each, list.end());
  };
  move_channels(window->strides);
  move_channels(window->dilations);
  move_channels(window->explicit_paddings);
  Attributes attributes = AttributesOf(*window);
  if (OpName(op).ends_with("Pool")) {
    List ksize = Attr<List>(op, "ksize");
    if (!window->CheckSteps("ksize", ksize).ok()) return false;
    move_channels(ksize);
    attributes.push_back({"ksize", ksize});
  }
  const mlir::Value input = rewriter.Transpose(op->getOperand(0), {0, 2, 3, 1});
  const mlir::Value result = Rewindowed(rewriter, op, OpName(op), input, attributes);
  return rewriter.Replace(op, rewriter.Transpose(result, {0, 3, 1, 2}));
}

// Zeros that Pad puts around the images become the window's own padding.
bool AbsorbPad(mlir::Operation* op, Rewriter& rewriter) {
  if (!IsWindowOp(op)) return false;
  mlir::Operation* pad = op->getOperand(0).getDefiningOp();
  if (!Is(pad, "Pad") && !(Is(pad, "PadV2") && UniformValue(pad->getOperand(2)) == 0.0))
    return false;
  std::optional<WindowAttributes> window = WindowOf(op);
  if (!window || window->layout != ImageLayout::kChannelsLast || !IsConstant(pad->getOperand(1)) ||
      ShapeOf(pad->getOperand(1)) != Shape{4, 2}) {
    return false;
  }
  // A pool leaves its own padding out, so it cannot have both kinds.
  const bool is_pool = OpName(op).ends_with("Pool");
  const List ksize = Attr<List>(op, "ksize");
  if (window->padding == Padding::kSame ||
      (is_pool &&
       (window->padding != Padding::kValid || !window->CheckSteps("ksize", ksize).ok()))) {
    return false;
  }
  // Only the float32 kernels multiply their padding, which an infinite weight turns into NaN.
  const DType dtype = DTypeOf(op->getResult(0));
  if (!is_pool && dtype != DType::kFloat32 && !kIntegerTypes.contains(dtype)) return false;
  const Ints zeros = *ConstantInts(pad->getOperand(1));
  for (size_t i = 0; i < zeros.size(); ++i) {
    if (!std::in_range<uint32_t>(zeros[i])) return false;
    window->explicit_paddings[i] += zeros[i];
  }
  window->padding = Padding::kExplicit;
  if (!window->Check().ok()) return false;
  const std::string name = Cat(is_pool ? "_ZeroPadded" : "", OpName(op));
  const Attributes attributes =
      AttributesOf(*window, is_pool ? Attributes{{"ksize", ksize}} : Attributes{});
  return rewriter.Replace(op, Rewindowed(rewriter, op, name, pad->getOperand(0), attributes));
}

}  // namespace

absl::Status SimplifyWindows(mlir::ModuleOp module) {
  ApplyRules(module, {ExpandBatchNorm, MoveChannelsLast, AbsorbPad});
  return absl::OkStatus();
}

}  // namespace tenon::compiler
