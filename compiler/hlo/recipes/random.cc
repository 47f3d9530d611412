// Random numbers.
#include "compiler/hlo/recipes/elementwise.h"

namespace tenon::compiler::hlo {
namespace {

Values Rng(Lowering& e) {
  const std::string distribution = e.Text("rng_distribution");
  const Value sizes = e.ResultSizes();
  if (distribution != "UNIFORM" && distribution != "NORMAL") {
    return e.Fail("\"", distribution, "\" is not a distribution");
  }
  if (distribution == "UNIFORM" && !IsFloat(e[0])) {
    const Values operands = {sizes, e.Cast(e[0], DType::kInt64), e.Cast(e[1], DType::kInt64)};
    return {e.Cast(e.Op("RandomUniformInt", operands), e.dtype())};
  }
  const bool is_normal = distribution == "NORMAL";
  const Value standard =
      e.Op(is_normal ? "RandomStandardNormal" : "RandomUniform", sizes, {}, e.dtype());
  const Value scale = is_normal ? e[1] : e.Op("Sub", {e[1], e[0]});
  return {e.Op("AddV2", {e.Op("Mul", {standard, scale}), e[0]})};
}

// The state is a key and a counter of two words. If it has room for only one of those, the key
// serves as the other.
Values Philox(Emitter& e, Value state, Value sizes, DType dtype) {
  const Value length = e.Count(state);
  const Value key = e.Take(state, e.Vector({0}));
  const Value counter = e.Take(state, e.Op("FloorMod", {e.Vector({1, 2}), length}));
  const Value algorithm = e.Cast(e.Int(1), DType::kInt32);
  const Value bits =
      e.Op("StatelessRandomUniformFullIntV2", {sizes, key, counter, algorithm}, {}, dtype);
  const int64_t per_block = 16 / static_cast<int64_t>(SizeOf(dtype));
  const Value rounded_up = e.Op("AddV2", {e.Product(sizes), e.Int(per_block - 1)});
  const Value blocks = e.Cast(e.Op("FloorDiv", {rounded_up, e.Int(per_block)}), DType::kUint64);
  const Value low = e.Op("AddV2", {e.Take(counter, e.Vector({0})), blocks});
  const Value carry = e.Cast(e.Test("Less", {low, blocks}), DType::kUint64);
  const Value high = e.Op("AddV2", {e.Take(counter, e.Vector({1})), carry});
  return {e.Take(e.Concat({key, low, high}), e.Range(length)), bits};
}

Values RngBitGenerator(Lowering& e) {
  constexpr int64_t kTensorFlowsThreeFry = 2;
  bool is_three_fry = e.Text("rng_algorithm") == "THREE_FRY";
  if (e.operands().size() == 2) {
    const std::optional<int64_t> algorithm = ConstantInt(e[0]);
    if (!algorithm) return e.Fail("the algorithm must be a constant");
    is_three_fry = algorithm == kTensorFlowsThreeFry;
  }
  const Value state = e.operands().back();
  const Value sizes = e.ResultSizes(1);
  const size_t size = SizeOf(e.dtype(1));
  const DType words = size == 8 ? DType::kUint64 : DType::kUint32;
  const Values results = is_three_fry
                             ? e.Ops("_HloThreeFry", {state, sizes}, {}, {DType::kUint64, words})
                             : Philox(e, state, sizes, words);
  const Value bits = e.Cast(results[1], UnsignedOfSize(size));
  return {results[0], e.Op("Bitcast", bits, {}, e.dtype(1))};
}

constexpr Recipe kRecipes[] = {
    {"custom_call @stablehlo.dynamic_rng_bit_generator", RngBitGenerator, 1, "shape", 0, 2},
    {"rng", Rng, 2, "shape"},
    {"rng_bit_generator", RngBitGenerator, 1, "", 0, 2},
    {"tf.XlaRngBitGenerator", RngBitGenerator, 2, "shape", 0, 2},
};

}  // namespace

std::span<const Recipe> RandomRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
