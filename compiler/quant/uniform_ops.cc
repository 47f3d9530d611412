// TensorFlow's uniform-quantized arithmetic, as integer products and changes of scale.
#include <numeric>

#include "compiler/quant/node.h"

namespace tenon::compiler::quant {
namespace {

using List = std::vector<int64_t>;
constexpr int64_t kNoAxis = Quantization::kNoAxis;

Parameters ParametersAt(Node& node, int operand, const std::string& prefix) {
  return {node[operand], node[operand + 1], node.Int(prefix + "quantization_axis", kNoAxis)};
}

mlir::Value EnsureRank(Node& node, mlir::Value value, int rank) {
  return node.Build("EnsureShape", value,
                    {{"shape", PartialShape(Shape(Ints(rank, kUnknownSize)))}});
}

// A product whose operands and sums have `rank` axes, with the channels last.
struct Product {
  std::string_view op;
  Attributes attributes;
  int rank;
  mlir::Value lhs;
  mlir::Value rhs;
  // Where the op's own operand and result have their channels.
  int64_t rhs_channel_axis;
  int64_t output_channel_axis;
};

absl::Status MoveAxisLast(const char* name, Parameters& parameters, int64_t channel_axis,
                          int rank) {
  if (parameters.axis == kNoAxis) return absl::OkStatus();
  if (parameters.axis != channel_axis) {
    return InvalidArgument(name, " must be -1 or ", channel_axis, ", but is ", parameters.axis);
  }
  parameters.axis = rank - 1;
  return absl::OkStatus();
}

absl::StatusOr<mlir::Value> Multiply(Node& node, const Product& product, bool is_hybrid) {
  Parameters rhs = ParametersAt(node, is_hybrid ? 2 : 4, "rhs_");
  TENON_RETURN_IF_ERROR(
      MoveAxisLast("rhs_quantization_axis", rhs, product.rhs_channel_axis, product.rank));
  const bool per_channel = rhs.axis != kNoAxis;
  const auto sum = [&](mlir::Value stored, mlir::Value zero_points) {
    return node.Build(
        product.op,
        {stored, product.rhs, zero_points, EnsureRank(node, rhs.zero_points, per_channel ? 1 : 0)},
        product.attributes, DType::kInt32);
  };
  if (is_hybrid) {
    const HybridProduct hybrid(product.lhs, /*symmetric=*/false, node);
    return hybrid.Finish(sum(hybrid.stored, hybrid.zero_points), product.rank, rhs.scales,
                         per_channel, node);
  }
  const Parameters lhs = ParametersAt(node, 2, "lhs_");
  if (lhs.axis != kNoAxis) return InvalidArgument("lhs_quantization_axis must be -1");
  Parameters output = ParametersAt(node, 6, "output_");
  TENON_RETURN_IF_ERROR(
      MoveAxisLast("output_quantization_axis", output, product.output_channel_axis, product.rank));
  const mlir::Value scales = node.Build("Mul", {EnsureRank(node, lhs.scales, 0), rhs.scales});
  return Requantize(sum(product.lhs, EnsureRank(node, lhs.zero_points, 0)),
                    {scales, ZerosFor(scales, node), rhs.axis}, output,
                    node.Int("output_quantization_min_val"),
                    node.Int("output_quantization_max_val"), node.ResultTypes().front(), node);
}

absl::StatusOr<mlir::Value> Dot(Node& node, bool is_hybrid) {
  return Multiply(
      node,
      {"_IntegerMatMul", {}, 2, EnsureRank(node, node[0], 2), EnsureRank(node, node[1], 2), 1, 1},
      is_hybrid);
}

// A graph's declared types often have no rank, but conversions keep that of their operand.
int RankBehind(mlir::Value value) {
  constexpr int kMaxSteps = 8;
  for (int step = 0; step < kMaxSteps && RankOf(value) < 0; ++step) {
    mlir::Operation* op = value.getDefiningOp();
    if (op == nullptr || op->getNumOperands() == 0 ||
        !IsAnyOf(op, {"Bitcast", "Cast", "Identity", "UniformQuantize", "UniformRequantize"})) {
      break;
    }
    value = op->getOperand(0);
  }
  return RankOf(value);
}

// For each tensor of a convolution, its axes in the order that _IntegerConv has them.
struct Layouts {
  Ints input;
  Ints kernel;
  Ints output;
};

// From a serialized UniformQuantizedConvolutionDimensionNumbersAttr.
Layouts ParseLayouts(Node& node) {
  const std::vector<List> fields = node.IntFields("dimension_numbers", 9);
  const auto one = [&](int number) {
    return fields[number - 1].empty() ? 0 : fields[number - 1].back();
  };
  const auto all = [&](int number) {
    return Ints(fields[number - 1].begin(), fields[number - 1].end());
  };
  const auto images = [&](int batch, int feature, int spatial) {
    Ints axes = all(spatial);
    axes.insert(axes.begin(), one(batch));
    axes.push_back(one(feature));
    return axes;
  };
  Ints kernel = all(6);
  kernel.insert(kernel.end(), {one(4), one(5)});
  return {images(1, 2, 3), kernel, images(7, 8, 9)};
}

absl::StatusOr<Layouts> LayoutsOf(Node& node) {
  if (!node.Text("dimension_numbers", "").empty()) return ParseLayouts(node);
  const int rank = std::max(RankBehind(node[0]), RankBehind(node[1]));
  if (rank < 0) return Unimplemented("without dimension_numbers, on operands of unknown rank");
  Ints spatial(std::max(rank - 2, 0));
  std::iota(spatial.begin(), spatial.end(), 2);
  Layouts layouts = {spatial, spatial};
  layouts.input.insert(layouts.input.begin(), 0);
  layouts.input.push_back(1);
  layouts.kernel.insert(layouts.kernel.end(), {1, 0});
  layouts.output = layouts.input;
  return layouts;
}

// An attribute with `each` entries for every spatial axis, as one for all the axes.
absl::StatusOr<List> ForAllAxes(Node& node, const char* name, int rank, int each, int64_t absent) {
  List values = node.IntList(name);
  if (values.empty()) return List(rank * each, absent);
  if (std::ssize(values) != (rank - 2) * each) {
    return InvalidArgument(name, " must have ", (rank - 2) * each, " entries, but has ",
                           values.size());
  }
  values.insert(values.begin(), each, absent);
  values.insert(values.end(), each, absent);
  return values;
}

absl::StatusOr<mlir::Value> Convolution(Node& node, bool is_hybrid) {
  TENON_ASSIGN_OR_RETURN(const Layouts layouts, LayoutsOf(node));
  const int rank = static_cast<int>(layouts.input.size());
  Ints output_axes(rank);
  std::iota(output_axes.begin(), output_axes.end(), 0);
  for (const Ints* axes : {&layouts.input, &layouts.kernel, &layouts.output}) {
    if (rank > Shape::kMaxRank || !std::ranges::is_permutation(*axes, output_axes)) {
      return InvalidArgument("dimension_numbers must name each of ", rank, " axes once");
    }
  }
  if (rank < 3 || rank > 5) return Unimplemented("along ", rank - 2, " axes");
  if (node.Int("batch_group_count", 1) != 1) return Unimplemented("with batch groups");
  const int64_t groups = node.Int("feature_group_count", 1);
  if (groups < 1) return InvalidArgument("feature_group_count ", groups, " is not positive");
  TENON_ASSIGN_OR_RETURN(const List strides, ForAllAxes(node, "window_strides", rank, 1, 1));
  TENON_ASSIGN_OR_RETURN(const List spreads, ForAllAxes(node, "lhs_dilation", rank, 1, 1));
  TENON_ASSIGN_OR_RETURN(const List dilations, ForAllAxes(node, "rhs_dilation", rank, 1, 1));
  TENON_ASSIGN_OR_RETURN(const List paddings, ForAllAxes(node, "explicit_padding", rank, 2, 0));
  const Product product = {"_IntegerConv",
                           {{"strides", strides},
                            {"padding", node.Text("padding")},
                            {"explicit_paddings", paddings},
                            {"dilations", dilations},
                            {"input_dilations", spreads},
                            {"groups", groups}},
                           rank,
                           node.Transpose(node[0], layouts.input),
                           node.Transpose(node[1], layouts.kernel),
                           layouts.kernel.back(),
                           layouts.output.back()};
  TENON_ASSIGN_OR_RETURN(const mlir::Value result, Multiply(node, product, is_hybrid));
  for (int axis = 0; axis < rank; ++axis) output_axes[layouts.output[axis]] = axis;
  return node.Transpose(result, output_axes);
}

// Each operand takes the output's scale, and the right one its zero point too.
mlir::Value Add(Node& node) {
  const Parameters output = ParametersAt(node, 6, "output_");
  const auto rescale = [&](int operand, const char* prefix, mlir::Value zero_points) {
    const Parameters own = ParametersAt(node, 2 + 2 * operand, prefix);
    Parameters to = {output.scales, zero_points, output.axis};
    mlir::Value stored = node[operand];
    if (output.axis != kNoAxis && own.axis != kNoAxis) {
      to.axis = own.axis;  // The same axis, counted in an operand that may have fewer.
    } else if (output.axis != kNoAxis) {
      stored = node.Build("AddV2", {stored, node.Build("ZerosLike", node[1 - operand])});
    }
    return Requantize(stored, own, to, INT32_MIN, INT32_MAX, node.ResultTypes().front(), node);
  };
  const mlir::Value sum = node.Build("AddV2", {rescale(0, "lhs_", ZerosFor(output.scales, node)),
                                               rescale(1, "rhs_", output.zero_points)});
  const int64_t min = node.Int("output_quantization_min_val");
  const int64_t max = node.Int("output_quantization_max_val");
  if (min <= INT32_MIN && max >= INT32_MAX) return sum;
  return node.Build("ClipByValue", {sum, node.IntScalar(std::max<int64_t>(min, INT32_MIN)),
                                    node.IntScalar(std::min<int64_t>(max, INT32_MAX))});
}

// The limits are quantized as the operand is, so the scales do not matter.
absl::StatusOr<mlir::Value> ClipByValue(Node& node) {
  const int64_t axis = node.Int("quantization_axis", kNoAxis);
  if (axis < kNoAxis || axis >= Shape::kMaxRank) {
    return InvalidArgument("quantization_axis ", axis, " is neither -1 nor an axis");
  }
  const auto limit = [&](int operand) {
    const mlir::Value given = EnsureRank(node, node[operand], axis == kNoAxis ? 0 : 1);
    if (axis == kNoAxis) return given;
    const mlir::Value later_axes = node.Build(
        "Sub", {node.Build("Rank", node[0], {}, DType::kInt32), node.IntVector({axis + 1})});
    const mlir::Value ones = node.Build("Fill", {later_axes, node.IntScalar(1)});
    return node.Build("Reshape", {given, node.Concat({node.IntVector({-1}), ones})});
  };
  return node.Build("Minimum", {node.Build("Maximum", {node[0], limit(1)}), limit(2)});
}

}  // namespace

Lowered LowerUniformOp(Node& node) {
  llvm::StringRef name = OpName(node.op());
  if (!name.consume_front("UniformQuantized")) return Stays();
  const bool is_hybrid = name.consume_back("Hybrid");
  const int operands = is_hybrid ? 4 : name == "ClipByValue" ? 5 : 8;
  TENON_RETURN_IF_ERROR(node.Expect(operands, operands));
  if (name == "Dot") return Single(Dot(node, is_hybrid));
  if (name == "Convolution") return Single(Convolution(node, is_hybrid));
  if (name == "Add" && !is_hybrid) return Single(Add(node));
  if (name == "ClipByValue" && !is_hybrid) return Single(ClipByValue(node));
  return Stays();
}

}  // namespace tenon::compiler::quant
