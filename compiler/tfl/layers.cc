// Dense layers, convolutions and pools.
#include <cmath>
#include <numeric>

#include "compiler/tfl/lower.h"

namespace tenon::compiler::tfl {
namespace {

using List = std::vector<int64_t>;
using quant::Quantization;

mlir::Value AddBias(Node& node, mlir::Value x, mlir::Value bias) {
  return bias ? node.Build("AddV2", {x, bias}) : x;
}

// A product of operands 0 and 1, with the bias in operand 2 and the node's activation.
class Layer {
 public:
  enum class Arithmetic : uint8_t { kFloat, kHybrid, kInteger };

  // The weights have their output channels along `weight_axis`, and the result along the last of
  // its `rank` axes. Operands are dequantized here if that is what the arithmetic needs.
  Layer(Node& node, int64_t weight_axis, int rank, bool may_be_hybrid)
      : node_(node), rank_(rank), weights_(node.OperandQuantization(1)) {
    if (weights_ && weights_->is_bytes() &&
        (!weights_->is_per_axis() || (weights_->axis == weight_axis && rank > 0))) {
      if (may_be_hybrid && DTypeOf(node[0]) == DType::kFloat32 && !node.ResultQuantization(0)) {
        arithmetic_ = Arithmetic::kHybrid;
      } else if (PlanIntegers()) {
        arithmetic_ = Arithmetic::kInteger;
      }
    }
    if (arithmetic_ == Arithmetic::kFloat) node.Express();
    if (arithmetic_ == Arithmetic::kHybrid && node[2]) node.Dequantize(2);
  }

  bool is_float() const { return arithmetic_ == Arithmetic::kFloat; }

  // `op` is a float op if is_float(), and else an integer product.
  mlir::Value Build(std::string_view op, mlir::Value x, mlir::Value weights,
                    const Attributes& attributes, bool symmetric = false) {
    if (is_float()) return Finish(node_.Build(op, {x, weights}, attributes));
    const auto sum = [&](mlir::Value stored, mlir::Value zero_points) {
      return node_.Build(op, {stored, weights, zero_points, weights_->ZeroPoints(node_)},
                         attributes, DType::kInt32);
    };
    if (arithmetic_ == Arithmetic::kHybrid) {
      const quant::HybridProduct hybrid(x, symmetric, node_);
      return Finish(hybrid.Finish(sum(hybrid.stored, hybrid.zero_points), rank_,
                                  weights_->Scales(node_), weights_->is_per_axis(), node_));
    }
    return Rescale(sum(x, node_.OperandQuantization(0)->ZeroPoints(node_)));
  }

 private:
  mlir::Value Finish(mlir::Value product) {
    return ActivationOf(node_).Apply(node_, AddBias(node_, product, node_[2]));
  }

  // Whether the int32 sums can take the bias as it is stored, and give the result by one rescaling.
  bool PlanIntegers() {
    const std::optional<Quantization> sums =
        QuantizationOfSums(node_.OperandQuantization(0), weights_, rank_ - 1);
    const std::optional<Quantization>& result = node_.ResultQuantization(0);
    if (!sums || !result || result->is_per_axis() || !result->is_bytes()) return false;
    sums_ = *sums;
    result_ = *result;
    return (!node_[2] || HasScalesOfSums(node_.OperandQuantization(2))) && ClampToActivation();
  }

  bool HasScalesOfSums(const std::optional<Quantization>& bias) const {
    constexpr float kTolerance = 1e-5f;
    if (!bias || bias->storage != DType::kInt32 || bias->scales.size() != sums_.scales.size() ||
        bias->zero_points != sums_.zero_points) {
      return false;
    }
    return std::ranges::equal(bias->scales, sums_.scales,
                              [](float a, float b) { return std::abs(a - b) <= kTolerance * b; });
  }

  bool ClampToActivation() {
    const auto code_of = [&](float value) {
      const double code = std::round(value / result_.scales.front()) +
                          static_cast<double>(result_.zero_points.front());
      return std::llround(std::fmin(std::fmax(code, result_.min), result_.max));
    };
    const Activation activation = ActivationOf(node_);
    std::tie(result_.min, result_.max) =
        std::pair(code_of(activation.min), code_of(activation.max));
    return activation.only_clips;
  }

  mlir::Value Rescale(mlir::Value sums) {
    Quantization factors = sums_;
    for (float& factor : factors.scales) factor /= result_.scales.front();
    // A bias of the usual shape is added on the way.
    const Shape shape = node_[2] ? ShapeOf(node_[2]).value_or(Shape{}) : Shape{};
    const bool takes_bias = shape.rank() == 1 && shape[0] > 1 && ConstantOf(node_[2]) &&
                            rank_ > 0 &&
                            (!factors.is_per_axis() || shape[0] == std::ssize(factors.scales));
    if (takes_bias) {
      factors.axis = rank_ - 1;
      factors.scales.resize(shape[0], sums_.scales.front() / result_.scales.front());
    }
    return node_.Build("_Rescale",
                       {takes_bias ? sums : AddBias(node_, sums, node_[2]), factors.Scales(node_),
                        takes_bias ? node_[2] : factors.ZeroPoints(node_)},
                       {{"quantization_axis", factors.axis},
                        {"quantization_min_val", result_.min},
                        {"quantization_max_val", result_.max},
                        {"zero_point", int64_t{result_.zero_points.front()}}},
                       result_.storage);
  }

  Node& node_;
  int rank_;
  std::optional<Quantization> weights_;
  Arithmetic arithmetic_ = Arithmetic::kFloat;
  Quantization sums_{};
  Quantization result_{};
};

// A list for all the axes, from attributes such as stride_h and stride_w.
List Steps(Node& node, const std::string& prefix, std::string_view axes, const std::string& suffix,
           std::optional<int64_t> absent = std::nullopt) {
  List steps = {1};
  for (char axis : axes) steps.push_back(node.Int(Cat(prefix, axis, suffix), absent));
  steps.push_back(1);
  return steps;
}

Attributes WindowOf(Node& node, std::string_view axes) {
  return {{"strides", Steps(node, "stride_", axes, "")},
          {"dilations", Steps(node, "dilation_", axes, "_factor", 1)},
          {"padding", node.Text("padding")}};
}

Attributes PoolWindowOf(Node& node) {
  return {{"ksize", List{1, node.Int("filter_height"), node.Int("filter_width"), 1}},
          {"strides", Steps(node, "stride_", "hw", "")},
          {"padding", node.Text("padding")}};
}

// A constant where the type tells it.
mlir::Value SizeOfAxis(Node& node, mlir::Value value, int axis) {
  const Shape shape = ShapeOf(value).value_or(Shape{});
  return axis < shape.rank() && IsKnown(shape[axis]) ? node.IntScalar(shape[axis], DType::kInt64)
                                                     : node.SizeOfAxis(value, axis, DType::kInt64);
}

// `matrix`, with the leading axes of `like` in place of its rows.
mlir::Value Unflatten(Node& node, mlir::Value matrix, mlir::Value like) {
  const mlir::Value leading =
      node.Build("StridedSlice", {node.Build("Shape", like, {}, DType::kInt64), node.IntVector({0}),
                                  node.IntVector({-1}), node.IntVector({1})});
  const mlir::Value columns = node.Build("Pack", SizeOfAxis(node, matrix, 1));
  return node.Build("Reshape", {matrix, node.Concat({leading, columns})});
}

// `x` as a hybrid product sees it, with each vector along `axis` quantized by its own range. That
// is one of the last two axes.
mlir::Value RoundToBytes(Node& node, mlir::Value x, int axis) {
  const int last = RankOf(x) - 1;
  Ints order(last + 1);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order[last]);
  const mlir::Value sizes =
      node.Build("Pack", {node.IntScalar(-1, DType::kInt64), SizeOfAxis(node, x, axis)});
  x = node.Transpose(x, order);
  const quant::HybridProduct rows(node.Build("Reshape", {x, sizes}),
                                  /*symmetric=*/!node.Flag("asymmetric_quantize_inputs"), node);
  const mlir::Value rounded =
      node.Build("UniformDequantize", {rows.stored, rows.scales, rows.zero_points},
                 {{"quantization_axis", int64_t{0}}}, DType::kFloat32);
  return node.Transpose(node.Build("Reshape", {rounded, node.Build("Shape", x, {}, DType::kInt64)}),
                        order);
}

}  // namespace

absl::StatusOr<mlir::Value> FullyConnected(Node& node) {
  if (const std::string format = node.Text("weights_format", "DEFAULT"); format != "DEFAULT") {
    return Unimplemented("with the weights_format ", format);
  }
  const bool keeps_axes = node.Flag("keep_num_dims");
  const PartialShape input = ShapeOf(node[0]);
  const PartialShape weights = ShapeOf(node[1]);
  if (weights && weights->rank() != 2) {
    return InvalidArgument("weights ", weights, " are not a matrix");
  }
  // A float operand is quantized by the rows of a matrix.
  const bool is_mixed = node.OperandQuantization(1) && !node.OperandQuantization(0);
  const bool is_matrix =
      input && weights && input->rank() == 2 && MustBeEqual(input->back(), weights->back());
  const bool flattens = !is_matrix && (!keeps_axes || is_mixed || RankOf(node[0]) < 2);

  Layer layer(node, 0, flattens ? 2 : RankOf(node[0]), /*may_be_hybrid=*/true);
  mlir::Value x = node[0];
  if (flattens) {
    const mlir::Value sizes =
        node.Build("Pack", {node.IntScalar(-1, DType::kInt64), SizeOfAxis(node, node[1], 1)});
    x = node.Build("Reshape", {x, sizes});
  }
  const bool is_plain = layer.is_float() && (flattens || is_matrix);
  const char* batched = layer.is_float() ? "BatchMatMulV2" : "_IntegerMatMul";
  const mlir::Value result = layer.Build(is_plain ? "MatMul" : batched, x, node[1],
                                         {{is_plain ? "transpose_b" : "adj_y", true}},
                                         /*symmetric=*/!node.Flag("asymmetric_quantize_inputs"));
  return flattens && keeps_axes ? Unflatten(node, result, node[0]) : result;
}

absl::StatusOr<mlir::Value> BatchMatMul(Node& node) {
  const bool adj_y = node.Flag("adj_y");
  const Attributes attributes = {{"adj_x", node.Flag("adj_x")}, {"adj_y", adj_y}};
  const int weight_rank = RankOf(node[1]);
  const bool knows_ranks = weight_rank >= 2 && RankOf(node[0]) >= 2;
  const std::optional<Quantization> weights = node.OperandQuantization(1);
  const bool is_hybrid =
      knows_ranks && weights && weights->is_bytes() && DTypeOf(node[0]) == DType::kFloat32;
  Layer layer(node, weight_rank - (adj_y ? 2 : 1),
              knows_ranks ? std::max(weight_rank, RankOf(node[0])) : 0, /*may_be_hybrid=*/false);
  if (!layer.is_float()) return layer.Build("_IntegerMatMul", node[0], node[1], attributes);
  const DType dtype = node.ResultTypes().front();
  const mlir::Value x =
      is_hybrid ? RoundToBytes(node, node[0], RankOf(node[0]) - (node.Flag("adj_x") ? 2 : 1))
                : node[0];
  return node.Build(dtype == DTypeOf(x) ? "BatchMatMulV2" : "BatchMatMulV3", {x, node[1]},
                    attributes, dtype);
}

absl::StatusOr<mlir::Value> Conv2D(Node& node) {
  const std::optional<Quantization> weights = node.OperandQuantization(1);
  Layer layer(node, 0, 4, /*may_be_hybrid=*/true);
  return layer.Build(layer.is_float() ? "Conv2D" : "_IntegerConv", node[0],
                     node.Transpose(node[1], {1, 2, 3, 0}), WindowOf(node, "hw"),
                     /*symmetric=*/weights && !weights->is_per_axis());
}

// It is a convolution with a group for each channel, so the shapes tell its depth_multiplier.
absl::StatusOr<mlir::Value> DepthwiseConv2D(Node& node) {
  Layer layer(node, 3, 4, /*may_be_hybrid=*/true);
  const mlir::Value filter =
      node.Build("EnsureShape", node[1],
                 {{"shape", PartialShape(Shape{1, kUnknownSize, kUnknownSize, kUnknownSize})}});
  return layer.Build(layer.is_float() ? "Conv2D" : "_IntegerConv", node[0],
                     node.Transpose(filter, {1, 2, 0, 3}), WindowOf(node, "hw"));
}

// Ties are common, and they round away from the stored zero, not from the zero point.
absl::StatusOr<mlir::Value> AveragePool2D(Node& node) {
  const DType dtype = DTypeOf(node[0]);
  if (!kIntegerTypes.contains(dtype)) return node.Build("AvgPool", node[0], PoolWindowOf(node));
  return node.Cast(node.Build("_HloRound", MeansOfIntegers(node, node[0], PoolWindowOf(node))),
                   dtype);
}

absl::StatusOr<mlir::Value> MaxPool2D(Node& node) {
  return node.Build("MaxPool", node[0], PoolWindowOf(node));
}

absl::StatusOr<mlir::Value> Conv3D(Node& node) {
  return AddBias(node, node.Build("Conv3D", {node[0], node[1]}, WindowOf(node, "dhw")), node[2]);
}

absl::StatusOr<mlir::Value> Conv3DTranspose(Node& node) {
  const mlir::Value sums = node.Build("Conv3DBackpropInputV2", {node[0], node[1], node[2]},
                                      WindowOf(node, "dhw"), DTypeOf(node[2]));
  return AddBias(node, sums, node[3]);
}

absl::StatusOr<mlir::Value> TransposeConv(Node& node) {
  const mlir::Value sums =
      node.Build("Conv2DBackpropInput", {node[0], node.Transpose(node[1], {1, 2, 0, 3}), node[2]},
                 WindowOf(node, "hw"), DTypeOf(node[2]));
  return AddBias(node, sums, node[3]);
}

}  // namespace tenon::compiler::tfl
