#include "compiler/hlo/recipes/emitter.h"

#include <limits>

namespace tenon::compiler::hlo {
namespace {

// Enough for any sizes or paddings. The optimizer folds the rest.
constexpr int64_t kMaxFoldedElements = 2 * Shape::kMaxRank;

bool IsSmall(Value value) {
  const PartialShape shape = ShapeOf(value);
  return shape && shape->IsValid() && shape->num_elements() <= kMaxFoldedElements;
}

bool HasSizes(Value x, Value sizes) {
  const std::optional<Ints> wanted = RankOf(sizes) == 1 ? ConstantInts(sizes) : std::nullopt;
  const PartialShape shape = ShapeOf(x);
  return wanted && shape && shape->IsFullyKnown() && *shape == Shape(*wanted);
}

}  // namespace

Axes Sequence(int64_t first, int64_t last) {
  Axes axes;
  for (int64_t axis = first; axis < last; ++axis) axes.push_back(axis);
  return axes;
}

Axes Joined(std::initializer_list<Axes> lists) {
  Axes joined;
  for (const Axes& list : lists) llvm::append_range(joined, list);
  return joined;
}

bool IsAll(Value value, int64_t number) {
  const std::optional<Ints> values = ConstantInts(value);
  return values && llvm::count(*values, number) == std::ssize(*values);
}

bool IsFloat(Value value) { return kFloatTypes.contains(DTypeOf(value)); }

void Emitter::Check(mlir::Operation* op) {
  // A result has a rank only if the op's checks passed.
  if (status_.ok() && (op->getNumResults() == 0 || RankOf(op->getResult(0)) < 0)) {
    status_ = InferShapesOf(op).status();
  }
}

Values Emitter::Ops(std::string_view name, mlir::ValueRange operands, const Attributes& attributes,
                    const std::vector<DType>& dtypes) {
  mlir::Operation* op = BuildOp(name, operands, attributes, dtypes);
  Check(op);
  return op->getResults();
}

Value Emitter::Refine(Value result) {
  mlir::Operation* op = result.getDefiningOp();
  Check(op);
  // A broadcast stays, so that its users can look through it.
  if (Is(op, "BroadcastTo") || !IsSmall(result) || EffectsOf(op) != Effects::kNone) return result;
  std::vector<Tensor> inputs;
  for (const Value operand : op->getOperands()) {
    const std::optional<Tensor> input = IsSmall(operand) ? ConstantOf(operand) : std::nullopt;
    if (!input) return result;
    inputs.push_back(*input);
  }
  const absl::StatusOr<std::vector<Tensor>> outputs = Evaluate(op, inputs);
  return outputs.ok() ? Constant(outputs->front()) : result;
}

Value Emitter::Widened(std::string_view name, mlir::ValueRange operands,
                       const Attributes& attributes, DType dtype) {
  const DType own = DTypeOf(operands.front());
  const OpDef* def = FindOp(context(), name);
  if (def == nullptr || !IsFloat(operands.front()) || def->constraints().empty() ||
      def->constraints().front().second.contains(own)) {
    return Op(name, operands, attributes, dtype);
  }
  Values wide;
  for (const Value x : operands) wide.push_back(IsFloat(x) ? Cast(x, DType::kFloat32) : x);
  return Cast(Op(name, wide, attributes, dtype), dtype == DType::kInvalid ? own : dtype);
}

Value Emitter::Vector(const Axes& values) {
  return IntVector(Ints(values.begin(), values.end()), DType::kInt64);
}

Value Emitter::Indices(Value x) {
  if (!kIntegerTypes.contains(DTypeOf(x))) Fail("indices and sizes cannot be ", DTypeOf(x));
  if (DTypeOf(x) == DType::kUint64) {
    x = Op("Minimum", {x, Cast(Int(std::numeric_limits<int64_t>::max()), DType::kUint64)});
  }
  return Cast(x, DType::kInt64);
}

Value Emitter::Rank(Value x) {
  return RankOf(x) >= 0 ? Int(RankOf(x)) : Cast(Op("Rank", x, {}, DType::kInt32), DType::kInt64);
}

Value Emitter::Sizes(Value x) {
  const PartialShape shape = ShapeOf(x);
  if (shape && shape->IsFullyKnown()) return Vector(Axes(shape->begin(), shape->end()));
  return Op("Shape", x, {}, DType::kInt64);
}

Value Emitter::Sizes(Value x, const Axes& axes) {
  const Shape shape = ShapeOf(x).value_or(Shape{});
  Axes sizes;
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= shape.rank() || !IsKnown(shape[static_cast<int>(axis)])) {
      return Take(Sizes(x), Vector(axes));
    }
    sizes.push_back(shape[static_cast<int>(axis)]);
  }
  return Vector(sizes);
}

Value Emitter::Size(Value x, int64_t axis) {
  const std::optional<int64_t> known = ConstantInt(Sizes(x, {axis}));
  return known ? Int(*known) : Take(Sizes(x), Int(axis));
}

Value Emitter::OtherAxes(Value x, const Axes& axes) {
  if (RankOf(x) >= 0) {
    Axes others = Sequence(0, RankOf(x));
    std::erase_if(others, [&](int64_t axis) { return llvm::is_contained(axes, axis); });
    return Vector(others);
  }
  return Ops("ListDiff", {Range(Rank(x)), Vector(axes)}, {}, {DType::kInt64, DType::kInt32})[0];
}

Value Emitter::Reshape(Value x, Value sizes) {
  return HasSizes(x, sizes) ? x : Op("Reshape", {x, sizes});
}

Value Emitter::Broadcast(Value x, Value sizes) {
  return HasSizes(x, sizes) ? x : Op("BroadcastTo", {x, sizes});
}

Value Emitter::Transpose(Value x, Value axes) {
  const std::optional<Ints> order = ConstantInts(axes);
  if (order && RankOf(x) >= 0 && llvm::equal(*order, Sequence(0, RankOf(x)))) return x;
  return Op("Transpose", {x, axes});
}

Value Emitter::Pad(Value x, Value filler, Value low, Value high, Value interior) {
  const auto only_grows = [](Value padding) {
    const std::optional<Ints> sizes = ConstantInts(padding);
    return sizes && !sizes->empty() && *llvm::min_element(*sizes) >= 0;
  };
  if (!only_grows(low) || !only_grows(high) || !IsAll(interior, 0)) {
    return Op("_HloPad", {x, filler, low, high, interior});
  }
  const Value paddings = Op("Pack", {low, high}, {{"axis", int64_t{1}}});
  if (IsAll(paddings, 0)) return x;
  const std::optional<double> value = UniformValue(filler);
  const bool is_zero = value == 0.0 && !std::signbit(*value);
  return is_zero ? Op("Pad", {x, paddings}) : Op("PadV2", {x, paddings, filler});
}

Value Emitter::Slice(Value x, Value starts, Value limits, Value strides) {
  const Value sizes = Op("Sub", {limits, starts});
  // Slice refuses what is out of bounds, where StridedSlice would clamp it.
  const Value box = IsAll(starts, 0) && HasSizes(x, sizes) ? x : Op("Slice", {x, starts, sizes});
  if (IsAll(strides, 1)) return box;
  return Op("StridedSlice", {box, Op("ZerosLike", starts), sizes, strides});
}

}  // namespace tenon::compiler::hlo
