// TensorFlow's first quantized ops, each of whose tensors comes with the two ends of its range.
#include <cmath>

#include "compiler/quant/node.h"

namespace tenon::compiler::quant {
namespace {

using mlir::Value;

// Arithmetic on the ranges, which is in float64 where that decides how a zero point rounds.
class Scalar {
 public:
  Scalar(Node& node, double number) : node_(&node), value_(node.Constant(Tensor::Scalar(number))) {}
  Scalar(Node& node, Value value)
      : node_(&node),
        value_(node.Cast(node.Build("Reshape", {value, node.IntVector({})}), DType::kFloat64)) {}

  Value As(DType dtype) const { return node_->Cast(value_, dtype); }
  Value AsFloat() const { return As(DType::kFloat32); }

  Scalar With(std::string_view op, const Scalar& other) const {
    return Derived(node_->Build(op, {value_, other.value_}));
  }
  Scalar With(std::string_view op, double number) const { return With(op, Scalar(*node_, number)); }
  Scalar operator+(const auto& other) const { return With("AddV2", other); }
  Scalar operator-(const auto& other) const { return With("Sub", other); }
  Scalar operator*(const auto& other) const { return With("Mul", other); }
  Scalar operator/(const auto& other) const { return With("DivNoNan", other); }
  Scalar Mapped(std::string_view op) const { return Derived(node_->Build(op, value_)); }
  // Ties go away from zero.
  Scalar Rounded() const { return Mapped("Sign") * (Mapped("Abs") + 0.5).Mapped("Floor"); }

 private:
  Scalar Derived(Value value) const {
    Scalar result = *this;
    result.value_ = value;
    return result;
  }

  Node* node_;
  Value value_;
};

// Integers whose lowest stands for about `min`, and whose highest for about `max`.
struct Ranged {
  Ranged(Node& node, int operand, int range)
      : stored(node[operand]),
        steps(std::ldexp(1.0, 8 * static_cast<int>(SizeOf(DTypeOf(stored)))) - 1),
        lowest(kSignedTypes.contains(DTypeOf(stored)) ? -(steps + 1) / 2 : 0),
        min(node, node[range]),
        max(node, node[range + 1]),
        step((max - min) / steps),
        zero_point((min / step).Rounded() * -1.0 + lowest) {}

  Value CodeOf(const Scalar& real) const {
    const Scalar code = (real / step).Rounded() + zero_point;
    return code.With("Maximum", lowest).With("Minimum", lowest + steps).As(DTypeOf(stored));
  }

  Value Centred(Node& node) const {
    return node.Build("Sub", {node.Cast(stored, DType::kInt32), zero_point.As(DType::kInt32)});
  }

  Value stored;
  double steps;
  double lowest;
  Scalar min;
  Scalar max;
  Scalar step;
  Scalar zero_point;
};

// floor(stored * factor + offset + 1/2), as floats.
Value Rescale(Node& node, Value stored, const Scalar& factor, const Scalar& offset) {
  const Value real = node.Cast(stored, DType::kFloat32);
  return node.Build("Floor", node.Build("AddV2", {node.Build("Mul", {real, factor.AsFloat()}),
                                                  (offset + 0.5).AsFloat()}));
}

Values Product(Node& node, std::string_view op, const Attributes& attributes) {
  const Ranged a(node, 0, 2);
  const Ranged b(node, 1, 4);
  const Scalar step = a.step * b.step;
  return {node.Build(op, {a.Centred(node), b.Centred(node)}, attributes),
          (step * double{INT32_MIN}).AsFloat(), (step * double{INT32_MAX}).AsFloat()};
}

Values MatMul(Node& node) {
  return Product(
      node, "MatMul",
      {{"transpose_a", node.Flag("transpose_a")}, {"transpose_b", node.Flag("transpose_b")}});
}

Values Conv2D(Node& node) {
  return Product(node, "Conv2D",
                 {{"strides", node.IntList("strides")},
                  {"dilations", node.IntList("dilations")},
                  {"padding", node.Text("padding")}});
}

// The result's range is `headroom` times the widest of the operands'.
Values Sum(Node& node, std::string_view op, double headroom) {
  const Ranged a(node, 0, 2);
  const Ranged b(node, 1, 4);
  const auto reach = [](const Ranged& x) {
    return x.min.Mapped("Abs").With("Maximum", x.max.Mapped("Abs"));
  };
  const Scalar max = reach(a).With("Maximum", reach(b)) * headroom;
  const auto widen = [&](const Ranged& x) {
    const Scalar factor = x.step / (max / double{INT32_MAX});
    return node.Cast(Rescale(node, x.stored, factor, x.zero_point * factor * -1.0), DType::kInt32);
  };
  return {node.Build(op, {widen(a), widen(b)}), (max * -1.0).AsFloat(), max.AsFloat()};
}

// The range that the sums really span, with zero in it.
Values UsedRange(Node& node) {
  const Ranged x(node, 0, 1);
  const Value flat = node.Build("Reshape", {x.stored, node.IntVector({-1})});
  // TensorFlow rounds the range's start in float32, which moves it when there are 2^32 steps.
  const Scalar start = Scalar(node, (x.min / Scalar(node, x.step.AsFloat())).AsFloat()).Rounded();
  const Scalar origin(node, (start * Scalar(node, x.step.AsFloat())).AsFloat());
  const auto end = [&](std::string_view op) {
    return origin + (Scalar(node, node.Build(op, {flat, node.IntScalar(0)})) - x.lowest) * x.step;
  };
  return {end("Min").With("Minimum", 0.0).AsFloat(), end("Max").AsFloat()};
}

Values ToBytes(Node& node, Value min_value, Value max_value) {
  const Ranged x(node, 0, 1);
  const Scalar min(node, min_value);
  const Scalar max(node, max_value);
  const Scalar step = (max - min) / double{UINT8_MAX};
  const Scalar middle = (x.min + x.max) / 2.0;
  const Value codes = Rescale(node, x.stored, x.step / step, (middle - min) / step);
  const Value clipped =
      node.Build("ClipByValue", {codes, node.Number(0, codes), node.Number(UINT8_MAX, codes)});
  return {node.Cast(clipped, DType::kUint8), min.AsFloat(), max.AsFloat()};
}

Values ShrinkRange(Node& node) {
  const Values range = UsedRange(node);
  return ToBytes(node, range[0], range[1]);
}

// `stored`, with the range that the last two operands give.
Values InSameRange(Node& node, Value stored) {
  const int last = node.num_operands() - 1;
  return {stored, Scalar(node, node[last - 1]).AsFloat(), Scalar(node, node[last]).AsFloat()};
}

Values Relu(Node& node, std::optional<double> limit) {
  const Ranged x(node, 0, 1);
  const Value result = node.Build("Maximum", {x.stored, x.CodeOf(Scalar(node, 0.0))});
  return InSameRange(
      node, limit ? node.Build("Minimum", {result, x.CodeOf(Scalar(node, *limit))}) : result);
}

Attributes WindowOf(Node& node) {
  return {{"ksize", node.IntList("ksize")},
          {"strides", node.IntList("strides")},
          {"padding", node.Text("padding")}};
}

// The cast truncates, as TensorFlow's division of the integer sums does.
Values AvgPool(Node& node) {
  return InSameRange(node,
                     node.Cast(MeansOfIntegers(node, node[0], WindowOf(node)), DTypeOf(node[0])));
}

Values MaxPool(Node& node) {
  const Value pooled = node.Build("MaxPool", node.Cast(node[0], DType::kFloat32), WindowOf(node));
  return InSameRange(node, node.Cast(pooled, DTypeOf(node[0])));
}

// compiler/ir/signatures.cc lists their results.
struct RangeOp {
  std::string_view name;
  int operands;
  Values (*lower)(Node&);
};

constexpr RangeOp kRangeOps[] = {
    {"QuantizeDownAndShrinkRange", 3, ShrinkRange},
    {"QuantizedAdd", 6, [](Node& node) { return Sum(node, "AddV2", 1 << 14); }},
    {"QuantizedAvgPool", 3, AvgPool},
    {"QuantizedBiasAdd", 6, [](Node& node) { return Sum(node, "BiasAdd", 1 << 17); }},
    {"QuantizedConv2D", 6, Conv2D},
    {"QuantizedMatMul", 6, MatMul},
    {"QuantizedMaxPool", 3, MaxPool},
    {"QuantizedMul", 6, [](Node& node) { return Product(node, "Mul", {}); }},
    {"QuantizedRelu", 3, [](Node& node) { return Relu(node, std::nullopt); }},
    {"QuantizedRelu6", 3, [](Node& node) { return Relu(node, 6); }},
    {"QuantizedReshape", 4,
     [](Node& node) { return InSameRange(node, node.Build("Reshape", {node[0], node[1]})); }},
    {"RequantizationRange", 3, UsedRange},
    {"Requantize", 5, [](Node& node) { return ToBytes(node, node[3], node[4]); }},
};

}  // namespace

Lowered LowerRangeOp(Node& node) {
  const RangeOp* found = std::ranges::find(kRangeOps, OpName(node.op()), &RangeOp::name);
  if (found == std::end(kRangeOps)) return Stays();
  if (node.num_operands() != found->operands) {
    return InvalidArgument("cannot have ", node.num_operands(), " operands");
  }
  TENON_RETURN_IF_ERROR(node.ExpectAllOperands());
  for (int i = 0; i < (found->operands == 6 ? 2 : 1); ++i) {
    const DType dtype = DTypeOf(node[i]);
    if (!kIntegerTypes.contains(dtype) || SizeOf(dtype) > sizeof(int32_t)) {
      return InvalidArgument("operand ", i, " is ", dtype, ", which is not a quantized type");
    }
  }
  return std::optional(found->lower(node));
}

}  // namespace tenon::compiler::quant
