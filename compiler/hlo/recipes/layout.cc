// Constants, and the ops that move elements in a regular pattern.
#include "compiler/hlo/recipes/computation.h"
#include "compiler/hlo/recipes/lowering.h"

namespace tenon::compiler::hlo {
namespace {

// On the BroadcastTo that ends an iota. Import drops it with the other unread attributes.
constexpr llvm::StringLiteral kIotaAxis = "iota_axis";

Values Constant(Lowering& e) {
  const auto value = llvm::dyn_cast_if_present<mlir::ElementsAttr>(e.Find("value"));
  const PartialShape shape = value ? ShapeOf(value.getType()) : std::nullopt;
  if (!shape || !shape->IsValid() || DTypeOf(value.getType()) != e.dtype() ||
      llvm::isa<mlir::DenseStringElementsAttr>(value)) {
    return e.Fail("the value is not a tensor of numbers of the type ", e.dtype());
  }
  auto splat = llvm::dyn_cast<mlir::SplatElementsAttr>(value);
  // A few integers may be sizes or paddings, which are best known.
  const bool may_be_sizes =
      kIntegerTypes.contains(e.dtype()) && shape->num_elements() <= 2 * Shape::kMaxRank;
  if (!splat || may_be_sizes) return {e.Constant(value)};
  const Value scalar =
      e.Constant(splat.resizeSplat(mlir::RankedTensorType::get({}, splat.getElementType())));
  return {e.Broadcast(scalar, e.Vector(Axes(shape->begin(), shape->end())))};
}

Values ConstantLike(Lowering& e) {
  const mlir::Attribute value = e.Find("value");
  const auto integer = llvm::dyn_cast_if_present<mlir::IntegerAttr>(value);
  const Value scalar =
      integer ? e.Cast(e.Int(e.Number("value")), e.dtype()) : e.Scalar(e.Real("value"), e.dtype());
  return {e.Broadcast(scalar, e.Sizes(e[0]))};
}

int64_t LengthOf(Value vector) {
  const PartialShape shape = ShapeOf(vector);
  return shape && shape->rank() == 1 ? (*shape)[0] : kUnknownSize;
}

int ResultRank(Lowering& e, Value sizes) {
  const int declared = RankOf(e.op()->getResult(0));
  const int64_t rank = declared >= 0 ? declared : LengthOf(sizes);
  if (rank >= 0 && rank <= Shape::kMaxRank) return static_cast<int>(rank);
  e.Fail("the result's rank must be known");
  return 0;
}

Values BroadcastInDim(Lowering& e) {
  const Value sizes = e.ResultSizes();
  const int rank = ResultRank(e, sizes);
  Axes axes = e.List("broadcast_dimensions");
  e.CheckAxes(rank, axes, "broadcast_dimensions");
  if (!e.status().ok()) return {};
  Value x = e[0];
  const Shape own = ShapeOf(x).value_or(Shape{});
  const Shape declared = ShapeOf(e.op()->getResult(0)).value_or(Shape(Ints(rank, kUnknownSize)));
  for (const auto [size, axis] : llvm::zip(own, axes)) {
    if (size != 1 && !MayBeEqual(size, declared[static_cast<int>(axis)])) {
      return e.Fail("cannot broadcast ", own, " to ", declared);
    }
  }
  // Of two broadcasts in a row, the second does all the work.
  if (mlir::Operation* first = SoundProducer(x, "BroadcastTo", 2);
      first != nullptr && RankOf(x) == std::ssize(axes)) {
    const int inner_rank = RankOf(first->getOperand(0));
    if (inner_rank >= 0 && inner_rank <= RankOf(x)) {
      x = first->getOperand(0);
      axes.erase(axes.begin(), axes.end() - inner_rank);
    }
  }
  return {e.Broadcast(Align(e, x, axes, rank), sizes)};
}

Values Broadcast(Lowering& e) {
  return {e.Broadcast(e[0], e.Concat({e.Parameter("broadcast_sizes"), e.Sizes(e[0])}))};
}

// Gives the operand of lower rank the other's, with its own axes at broadcast_dims.
Values BroadcastHelper(Lowering& e) {
  const Value places = e.Parameter("broadcast_dims");
  const Value highest = e.Op("Maximum", {e.Rank(e[0]), e.Rank(e[1])});
  Values results;
  for (const Value x : e.operands()) {
    const Value rank = e.Rank(x);
    const Value stays = e.Op("LogicalOr", {e.Test("Equal", {rank, highest}),
                                           e.Test("Equal", {e.Count(places), e.Int(0)})});
    const Value own = e.Range(rank);
    const Value axes =
        e.Take(e.Concat({own, places}), e.Op("AddV2", {own, e.Select(stays, e.Int(0), rank)}));
    const Value ones = e.Op("Fill", {e.Flatten(e.Select(stays, rank, highest)), e.Int(1)});
    results.push_back(e.Reshape(
        x, e.Op("TensorScatterUpdate", {ones, e.Op("ExpandDims", {axes, e.Int(1)}), e.Sizes(x)})));
  }
  return results;
}

Values Iota(Lowering& e) {
  const Value sizes = e.ResultSizes();
  const int rank = ResultRank(e, sizes);
  const int64_t axis = e.Number("iota_dimension");
  e.CheckAxes(rank, {axis}, "iota_dimension");
  if (!e.status().ok()) return {};
  const Value line = e.Cast(e.Range(e.Take(sizes, e.Int(axis))), e.dtype());
  const Value iota = e.Op("BroadcastTo", {Align(e, line, {axis}, rank), sizes});
  iota.getDefiningOp()->setAttr(kIotaAxis, e.getI64IntegerAttr(axis));
  return {iota};
}

Values Reshape(Lowering& e) { return {e.Reshape(e[0], e.ResultSizes())}; }

Values Transpose(Lowering& e) {
  return {e.Transpose(e[0], e.Vector(e.AxesOf(e[0], "permutation")))};
}

Values Reverse(Lowering& e) {
  return {e.Op("ReverseV2", {e[0], e.Vector(e.AxesOf(e[0], "dimensions"))})};
}

Values Concatenate(Lowering& e) {
  if (e.operands().empty()) return e.Fail("it needs an operand");
  return {e.Concat(e.operands(), e.AxisOf(e[0], "dimension"))};
}

Values Bitcast(Lowering& e) {
  return {DTypeOf(e[0]) == e.dtype() ? e[0] : e.Op("Bitcast", e[0], {}, e.dtype())};
}

Values Slice(Lowering& e) {
  const Value starts = e.Parameter("start_indices");
  const Value limits = e.Parameter("limit_indices");
  const Value strides = e.Parameter("strides");
  const Ints steps = ConstantInts(strides).value_or(Ints());
  const Ints sizes = ConstantInts(e.Op("Sub", {limits, starts})).value_or(Ints());
  if (!MayBeEqual(LengthOf(starts), LengthOf(limits)) ||
      !MayBeEqual(LengthOf(starts), LengthOf(strides)) ||
      llvm::any_of(steps, [](int64_t step) { return step < 1; }) ||
      llvm::any_of(sizes, [](int64_t size) { return size < 0; })) {
    return e.Fail("each axis needs a start, a limit that is no less, and a positive stride");
  }
  return {e.Slice(e[0], starts, limits, strides)};
}

// The sizes, of which a result of lower rank leaves out some ones.
Value WithoutDroppedAxes(Lowering& e, Value sizes) {
  const Shape declared = ShapeOf(e.op()->getResult(0)).value_or(Shape{});
  Axes kept;
  for (const auto [axis, size] : llvm::enumerate(e.List("static_sizes"))) {
    const int next = static_cast<int>(kept.size());
    if (size != 1 || (next < declared.rank() && declared[next] == 1)) {
      kept.push_back(static_cast<int64_t>(axis));
    }
  }
  return e.Take(sizes, e.Vector(kept));
}

// Each dynamic entry of the three lists stands for the next operand.
Values ExtractSlice(Lowering& e) {
  size_t used = 1;
  const auto read = [&](const char* name) {
    Values entries = {e.Vector({})};
    for (const int64_t entry : e.List(name)) {
      const bool is_operand = entry == mlir::ShapedType::kDynamic && used++ < e.operands().size();
      entries.push_back(is_operand ? e.Flatten(e.Indices(e[used - 1])) : e.Vector({entry}));
    }
    return e.Concat(entries);
  };
  const Value starts = read("static_offsets");
  const Value sizes = read("static_sizes");
  const Value strides = read("static_strides");
  if (used != e.operands().size()) return e.Fail("it needs ", used, " operands");
  const Value one = e.Int(1);
  const Value reach = e.Op("AddV2", {e.Op("Mul", {e.Op("Sub", {sizes, one}), strides}), one});
  const Value limits = e.Op("AddV2", {starts, e.Op("Relu", reach)});
  return {e.Reshape(e.Slice(e[0], starts, limits, strides), WithoutDroppedAxes(e, sizes))};
}

Values Pad(Lowering& e) {
  const Value low = e.Parameter("edge_padding_low");
  const Value high = e.Parameter("edge_padding_high");
  return {e.Pad(e[0], e[1], low, high, e.Parameter("interior_padding"))};
}

// StableHLO has a scalar for each axis, after `skipped` other operands, and tf.Xla* a vector.
Value StartsOf(Lowering& e, size_t skipped) {
  if (const Value vector = e.Optional("starts")) return vector;
  Values starts;
  for (const Value start : llvm::drop_begin(e.operands(), skipped))
    starts.push_back(e.Indices(start));
  return starts.empty() ? e.Vector({}) : e.Op("Pack", starts);
}

Values DynamicSlice(Lowering& e) {
  if (e.operands().empty()) return e.Fail("it needs an operand");
  return {e.Op("_HloDynamicSlice", {e[0], StartsOf(e, 1), e.Parameter("slice_sizes")})};
}

Values DynamicUpdateSlice(Lowering& e) {
  if (e.operands().size() < 2) return e.Fail("it needs an operand and an update");
  return {e.Op("_HloDynamicUpdateSlice", {e[0], e[1], StartsOf(e, 2)})};
}

Values GetDimensionSize(Lowering& e) {
  return {e.Cast(e.Size(e[0], e.AxisOf(e[0], "dimension")), e.dtype())};
}

Values SetDimensionSize(Lowering& e) {
  const Value axis = e.Op("ExpandDims", {e.Parameter("dimension"), e.Int(1)});
  const Value sizes = e.Op("TensorScatterUpdate", {e.Sizes(e[0]), axis, e.Parameter("size")});
  return {e.Op("Slice", {e[0], e.Op("ZerosLike", sizes), sizes})};
}

constexpr Recipe kRecipes[] = {
    {"bitcast_convert", Bitcast},
    {"broadcast", Broadcast},
    {"broadcast_in_dim", BroadcastInDim},
    {"concatenate", Concatenate, kAny},
    {"constant", Constant, 0},
    {"constant_like", ConstantLike},
    {"dynamic-slice", DynamicSlice, kAny},
    {"dynamic-update-slice", DynamicUpdateSlice, kAny},
    {"dynamic_broadcast_in_dim", BroadcastInDim, 1, "shape"},
    {"dynamic_iota", Iota, 0, "shape"},
    {"dynamic_pad", Pad, 2, "edge_padding_low edge_padding_high interior_padding"},
    {"dynamic_reshape", Reshape, 1, "shape"},
    {"dynamic_slice", DynamicSlice, kAny},
    {"dynamic_update_slice", DynamicUpdateSlice, kAny},
    {"get_dimension_size", GetDimensionSize},
    {"iota", Iota, 0},
    {"pad", Pad, 2},
    {"real_dynamic_slice", Slice, 1, "start_indices limit_indices strides"},
    {"reshape", Reshape},
    {"reverse", Reverse},
    {"set_dimension_size", SetDimensionSize, 1, "size"},
    {"slice", Slice},
    {"tensor.extract_slice", ExtractSlice, kAny},
    {"tensor.reshape", Reshape, 1, "shape"},
    {"tf.XlaBroadcastHelper", BroadcastHelper, 2, "broadcast_dims", 0, 2},
    {"tf.XlaDynamicSlice", DynamicSlice, 1, "starts slice_sizes"},
    {"tf.XlaDynamicUpdateSlice", DynamicUpdateSlice, 2, "starts"},
    {"tf.XlaPad", Pad, 2, "edge_padding_low edge_padding_high interior_padding"},
    {"tf.XlaSetDynamicDimensionSize", SetDimensionSize, 1, "dimension size"},
    {"transpose", Transpose},
};

}  // namespace

Value Align(Emitter& e, Value x, const Axes& axes, int64_t rank) {
  if (RankOf(x) >= 0 && RankOf(x) != std::ssize(axes)) {
    e.Fail(axes.size(), " axes are given for an operand of the shape ", ShapeOf(x));
  }
  if (axes.empty()) return x;
  if (!llvm::is_sorted(axes)) {
    Axes order = Sequence(0, std::ssize(axes));
    llvm::sort(order, [&](int64_t a, int64_t b) { return axes[a] < axes[b]; });
    x = e.Transpose(x, e.Vector(order));
  }
  const int64_t first = *llvm::min_element(axes);
  for (int64_t axis = first; axis < rank; ++axis) {
    if (!llvm::is_contained(axes, axis)) x = e.Op("ExpandDims", {x, e.Int(axis - first)});
  }
  return x;
}

std::optional<int64_t> IotaAxisOf(Value x) {
  mlir::Operation* op = Producer(x, "BroadcastTo");
  const auto axis = op == nullptr ? nullptr : op->getAttrOfType<mlir::IntegerAttr>(kIotaAxis);
  return axis ? axis.getValue().trySExtValue() : std::nullopt;
}

std::span<const Recipe> LayoutRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
