// The shape, tensor and index dialects, which compute the sizes that dynamic ops take. A shape is a
// vector of int64, and a witness a bool that has been checked.
#include "compiler/hlo/recipes/lowering.h"

namespace tenon::compiler::hlo {
namespace {

Value Truth(Emitter& e) { return e.Scalar(1, DType::kBool); }

Values Require(Emitter& e, Value condition, std::string message) {
  e.Ops("_HloAssert", condition, {{"message", std::move(message)}}, {});
  return {Truth(e)};
}

Values ShapeOfOperand(Lowering& e) { return {e.Sizes(e[0])}; }
Values RankOfOperand(Lowering& e) { return {e.Rank(e[0])}; }
Values Length(Lowering& e) { return {e.Count(e[0])}; }
Values NumElements(Lowering& e) { return {e.Op("Prod", {e[0], e.Int(0)})}; }
Values Dim(Lowering& e) { return {e.Take(e.Sizes(e[0]), e[1])}; }
Values Extent(Lowering& e) { return {e.Take(e[0], e[1])}; }
Values ConstantSize(Lowering& e) { return {e.Int(e.Number("value"))}; }
Values ConstantShape(Lowering& e) {
  return {e.Vector(e.List(e.Find("shape") ? "shape" : "value"))};
}
Values Concat(Lowering& e) { return {e.Concat(e.operands())}; }
Values Witness(Lowering& e) { return {Truth(e)}; }

Values First(Lowering& e) {
  if (e.operands().empty()) return e.Fail("it needs an operand");
  return {e.Cast(e[0], e.dtype())};
}

Values FromElements(Lowering& e) {
  if (e.operands().empty()) return {e.Cast(e.Vector({}), e.dtype())};
  const Value packed = e.Op("Pack", e.operands());
  return {RankOf(e.op()->getResult(0)) == 1 ? packed : e.Reshape(packed, e.ResultSizes())};
}

Values Extract(Lowering& e) {
  if (e.operands().empty()) return e.Fail("it needs an operand");
  Value x = e[0];
  for (const Value index : llvm::drop_begin(e.operands())) x = e.Take(x, index);
  return {x};
}

Values Broadcast(Lowering& e) {
  Value sizes = e.Vector({});
  for (const Value more : e.operands()) sizes = e.Op("BroadcastArgs", {sizes, more});
  return {sizes};
}

// Whether the shapes, lined up at their last axes, are equal or can be broadcast together.
Value AllAgree(Lowering& e, bool broadcasts) {
  Value longest = e.Int(0);
  for (const Value shape : e.operands()) longest = e.Op("Maximum", {longest, e.Count(shape)});
  Value agree = Truth(e);
  Value so_far;
  const Value one = e.Int(1);
  for (const Value shape : e.operands()) {
    const Value missing = e.Flatten(e.Op("Sub", {longest, e.Count(shape)}));
    const Value sizes = e.Concat({e.Op("Fill", {missing, broadcasts ? one : e.Int(-1)}), shape});
    if (!so_far) so_far = sizes;
    if (broadcasts) so_far = e.Select(e.Test("Equal", {so_far, one}), sizes, so_far);
    Value fits = e.Test("Equal", {so_far, sizes});
    if (broadcasts) fits = e.Op("LogicalOr", {fits, e.Test("Equal", {sizes, one})});
    agree = e.Op("LogicalAnd", {agree, e.Op("All", {fits, e.Int(0)})});
  }
  return agree;
}

Values AreEqual(Lowering& e) { return {AllAgree(e, /*broadcasts=*/false)}; }
Values AreBroadcastable(Lowering& e) { return {AllAgree(e, /*broadcasts=*/true)}; }
Values RequireEqual(Lowering& e) { return Require(e, AreEqual(e)[0], "the shapes must be equal"); }

Values RequireOperand(Lowering& e) {
  return Require(e, e[0], e.Text(e.Find("msg") ? "msg" : "error_message"));
}

Values ConstantWitness(Lowering& e) {
  const bool passes = e.Number(e.Find("passing") ? "passing" : "value") != 0;
  return passes ? Witness(e) : Require(e, e.Scalar(0, DType::kBool), "a witness is false");
}

Values SplitAt(Lowering& e) {
  const Value length = e.Count(e[0]);
  const Value at = e.Select(e.Test("Less", {e[1], e.Int(0)}), e.Op("AddV2", {e[1], length}), e[1]);
  return {e.Take(e[0], e.Range(at)), e.Take(e[0], e.Op("Range", {at, length, e.Int(1)}))};
}

// The operands are a count of elements, and sizes of which one may be -1.
Values ComputeReshapeShape(Lowering& e) {
  const Value sizes = e.Indices(e[1]);
  const Value given = e.Op("Maximum", {e.Op("Abs", e.Product(sizes)), e.Int(1)});
  const Value rest = e.Op("FloorDiv", {e.Indices(e[0]), given});
  return {e.Cast(e.Select(e.Test("Less", {sizes, e.Int(0)}), rest, sizes), e.dtype())};
}

// The ops that a witness guards check broadcasts and reshapes by themselves.
constexpr Recipe kRecipes[] = {
    {"compute_reshape_shape", ComputeReshapeShape, 2},
    {"cstr_reshapable", Witness, 2},
    {"index.constant", ConstantSize, 0},
    {"shape.any", First, kAny},
    {"shape.assuming_all", Witness, kAny},
    {"shape.broadcast", Broadcast, kAny},
    {"shape.concat", Concat, 2},
    {"shape.const_shape", ConstantShape, 0},
    {"shape.const_size", ConstantSize, 0},
    {"shape.const_witness", ConstantWitness, 0},
    {"shape.cstr_broadcastable", Witness, kAny},
    {"shape.cstr_eq", RequireEqual, kAny},
    {"shape.cstr_require", RequireOperand},
    {"shape.dim", Dim, 2},
    {"shape.from_extent_tensor", First},
    {"shape.from_extents", FromElements, kAny},
    {"shape.get_extent", Extent, 2},
    {"shape.index_to_size", First},
    {"shape.is_broadcastable", AreBroadcastable, kAny},
    {"shape.num_elements", NumElements},
    {"shape.rank", Length},
    {"shape.shape_eq", AreEqual, kAny},
    {"shape.shape_of", ShapeOfOperand},
    {"shape.size_to_index", First},
    {"shape.split_at", SplitAt, 2, "", 0, 2},
    {"shape.to_extent_tensor", First},
    {"shape.value_as_shape", First},
    {"tensor.cast", First},
    {"tensor.dim", Dim, 2},
    {"tensor.extract", Extract, kAny},
    {"tensor.from_elements", FromElements, kAny},
    {"tensor.rank", RankOfOperand},
};

}  // namespace

std::span<const Recipe> ShapeRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
