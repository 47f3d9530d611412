// Sorts, which are all stable. A comparator that compares keys reaches _HloSort. Any other drives a
// sorting network, each stage of which compares whole tensors.
#include <limits>

#include "compiler/hlo/recipes/computation.h"
#include "compiler/hlo/recipes/elementwise.h"

namespace tenon::compiler::hlo {
namespace {

// Reads a comparator as a list of keys, of which a later one decides only among equals.
class KeyFinder {
 public:
  struct Key {
    Value value;  // A function of the first of each pair of arguments.
    bool descends;
  };

  explicit KeyFinder(mlir::Block& body) : body_(body) {}

  // Empty if the comparator is anything else.
  std::vector<Key> Find() {
    std::vector<Key> keys;
    Value rest = body_.back().getOperand(0);
    while (mlir::Operation* either = Binary(rest, "LogicalOr")) {
      const std::optional<Key> key = KeyOf(either->getOperand(0));
      mlir::Operation* both = Binary(either->getOperand(1), "LogicalAnd");
      mlir::Operation* tie = both == nullptr ? nullptr : Binary(both->getOperand(0), "Equal");
      if (!key || tie == nullptr || !Matches(key->value, tie->getOperand(0), 0) ||
          !Matches(key->value, tie->getOperand(1), 1)) {
        return {};
      }
      keys.push_back(*key);
      rest = both->getOperand(1);
    }
    // Where no key is left to decide, equals keep their order under either comparison.
    std::optional<Key> last = KeyOf(rest);
    if (!last) last = KeyOf(rest, "Equal");
    if (!last) return {};
    keys.push_back(*last);
    return keys;
  }

 private:
  static mlir::Operation* Binary(Value value, std::string_view name) {
    mlir::Operation* op = Producer(Underlying(value), name);
    return op != nullptr && op->getNumOperands() == 2 ? op : nullptr;
  }

  std::optional<Key> KeyOf(Value comparison, std::string_view suffix = "") {
    for (const bool descends : {false, true}) {
      mlir::Operation* op = Binary(comparison, Cat(descends ? "Greater" : "Less", suffix));
      if (op == nullptr) continue;
      const Value a = op->getOperand(0);
      const Value b = op->getOperand(1);
      if (Matches(a, b, 1)) return Key{a, descends};
      if (Matches(b, a, 1)) return Key{b, !descends};
    }
    return std::nullopt;
  }

  // Whether `key` reads only the first of each pair of arguments, and `other` is the same function
  // of the arguments `shift` places further on.
  bool Matches(Value key, Value other, unsigned shift) {
    key = Underlying(key);
    other = Underlying(other);
    if (--budget_ < 0) return false;
    if (key.getParentBlock() != &body_ || other.getParentBlock() != &body_) return key == other;
    if (const auto argument = llvm::dyn_cast<mlir::BlockArgument>(key)) {
      return argument.getArgNumber() % 2 == 0 &&
             other == body_.getArgument(argument.getArgNumber() + shift);
    }
    mlir::Operation* a = key.getDefiningOp();
    mlir::Operation* b = other.getDefiningOp();
    return b != nullptr && a->getName() == b->getName() && a->getNumResults() == 1 &&
           a->getNumRegions() == 0 && a->getAttrDictionary() == b->getAttrDictionary() &&
           DTypeOf(key) == DTypeOf(other) && EffectsOf(a) == Effects::kNone &&
           std::ranges::equal(Values(a->getOperands()), Values(b->getOperands()),
                              [&](Value x, Value y) { return Matches(x, y, shift); });
  }

  mlir::Block& body_;
  int budget_ = 1000;  // Shared values are visited once for each path to them.
};

// An int64 that rises with `key`.
Value Ordinal(Emitter& e, Value key) {
  if (IsFloat(key)) {
    const Value zero = e.Scalar(0, DTypeOf(key));
    return TotalOrder(e, e.Select(e.Test("Equal", {key, zero}), zero, key));
  }
  const Value wide = e.Cast(key, DType::kInt64);
  if (DTypeOf(key) != DType::kUint64) return wide;
  return e.Op("BitwiseXor", {wide, e.Int(std::numeric_limits<int64_t>::min())});
}

Values SortBy(Emitter& e, Value ordinal, const Values& values, int64_t axis) {
  Values operands = {ordinal};
  operands.append(values);
  return e.Ops("_HloSort", operands, {{"axis", axis}},
               DTypesOf(mlir::ValueRange(values).getTypes()));
}

Values Interleaved(const Values& first, const Values& second) {
  Values both;
  for (const auto [a, b] : llvm::zip(first, second)) both.append({a, b});
  return both;
}

// A bitonic sorter along the last axis, in the form in which every comparison points the same way,
// so that places past the end can simply be left out. In each stage, place i meets place i ^ mask.
Values SortByNetwork(Emitter& e, mlir::Block& less, const Values& values) {
  const Value two = e.Int(2);
  const Value sizes = e.Sizes(values[0]);
  const Value length = e.Take(sizes, e.Op("Sub", {e.Rank(values[0]), e.Int(1)}));
  const Value places = e.Range(length);
  // After the values: where each came from, the length of the runs being merged, and the mask.
  Values state = values;
  state.append({e.Broadcast(places, sizes), e.Int(1), e.Int(1)});
  const size_t origins = values.size();
  const auto runs_are_short = [&](const Values& now) {
    return Values{e.Test("Less", {now[origins + 1], length})};
  };
  state = e.While(state, runs_are_short, [&](const Values& now) {
    const Value run = now[origins + 1];
    const Value mask = now[origins + 2];
    const Value across = e.Op("BitwiseXor", {places, mask});
    const Value partners = e.Select(e.Test("Less", {across, length}), across, places);
    const auto of_partners = [&](Value x) { return e.Op("GatherV2", {x, partners, e.Int(-1)}); };
    const Values own(llvm::drop_end(now, 2));
    Values others;
    for (const Value x : own) others.push_back(of_partners(x));
    const Value is_less = Apply(e, less, Interleaved(Values(llvm::drop_end(own)), others))[0];
    const Value goes_first = e.Select(e.Test("NotEqual", {is_less, of_partners(is_less)}), is_less,
                                      e.Test("Less", {own.back(), others.back()}));
    const Value stays = e.Test("Equal", {goes_first, e.Test("Less", {places, partners})});
    Values next;
    for (const auto [x, other] : llvm::zip(own, others)) next.push_back(e.Select(stays, x, other));
    // The masks of one merge are 2 * run - 1, and then run / 2, run / 4 and so on.
    const Value half = e.Op("FloorDiv", {e.Op("Minimum", {mask, run}), two});
    const Value is_merged = e.Test("Equal", {half, e.Int(0)});
    next.push_back(e.Select(is_merged, e.Op("Mul", {run, two}), run));
    next.push_back(
        e.Select(is_merged, e.Op("Sub", {e.Op("Mul", {run, e.Int(4)}), e.Int(1)}), half));
    return next;
  });
  state.truncate(origins);
  return state;
}

// Swaps `axis`, which may count from the end, with the last.
Values SwapWithLast(Emitter& e, Values values, Value axis) {
  const Value rank = e.Rank(values[0]);
  const Value last = e.Op("Sub", {rank, e.Int(1)});
  const Value axes = e.Range(rank);
  axis = e.Select(e.Test("Less", {axis, e.Int(0)}), e.Op("AddV2", {axis, rank}), axis);
  const Value order = e.Select(e.Test("Equal", {axes, axis}), last,
                               e.Select(e.Test("Equal", {axes, last}), axis, axes));
  for (Value& x : values) x = e.Transpose(x, order);
  return values;
}

Values SortWith(Lowering& e, const Values& values, Value axis) {
  if (values.empty()) return e.Fail("it needs an operand");
  const Values pairs = Interleaved(values, values);
  const std::optional<int64_t> known_axis = ConstantInt(axis);
  if (const int rank = RankOf(values[0]);
      known_axis && rank >= 0 && (*known_axis < -rank || *known_axis >= rank)) {
    e.Fail("axis ", *known_axis, " is outside [", -rank, ", ", rank, ")");
  }
  if (!CheckComputation(e, e.body(), DTypesOf(mlir::ValueRange(pairs).getTypes()),
                        {DType::kBool})) {
    return {};
  }
  const std::vector<KeyFinder::Key> keys = KeyFinder(e.body()).Find();
  if (keys.empty() || !known_axis) {
    return SwapWithLast(e, SortByNetwork(e, e.body(), SwapWithLast(e, values, axis)), axis);
  }
  Values wanted;
  for (const KeyFinder::Key& key : keys) wanted.push_back(key.value);
  Values sorted = values;
  sorted.append(Apply(e, e.body(), pairs, wanted));
  for (const KeyFinder::Key& key : llvm::reverse(keys)) {
    const Value ordinal = Ordinal(e, sorted.pop_back_val());
    sorted = SortBy(e, key.descends ? e.Op("Invert", ordinal) : ordinal, sorted, *known_axis);
  }
  return sorted;
}

Values Sort(Lowering& e) {
  const Value axis = e.Optional("dimension");
  return SortWith(e, e.operands(), axis ? e.Reshape(axis, e.Vector({})) : e.Int(-1));
}

Values SortByFirst(Lowering& e) {
  return SortBy(e, IsFloat(e[0]) ? TotalOrder(e, e[0]) : Ordinal(e, e[0]), e.operands(), -1);
}

Values TopK(Lowering& e) {
  Value k = e.Optional("k");
  if (!k) k = e.Take(e.ResultSizes(), e.Vector({RankOf(e.op()->getResult(0)) - 1}));
  k = e.Cast(e.Reshape(k, e.Vector({})), DType::kInt32);
  if (e.Number("largest", 1) != 0) return e.Ops("TopKV2", {e[0], k}, {}, {e.dtype(0), e.dtype(1)});
  const Value falling = e.Op("Invert", Ordinal(e, e[0]));
  const Value places = e.Ops("TopKV2", {falling, k}, {}, {DType::kInt64, e.dtype(1)})[1];
  return {e.Op("GatherV2", {e[0], places, e.Int(-1)}, {{"batch_dims", int64_t{-1}}}), places};
}

// The exact answer is a good enough approximation. The operands end with their initial values.
Values ApproximateTopK(Lowering& e) {
  const int64_t axis = e.Number("reduction_dim");
  Values results =
      SortWith(e, Values(llvm::drop_end(e.operands(), e.operands().size() / 2)), e.Int(axis));
  if (results.empty() || e.op()->getNumResults() == 0) return results;
  // Unless told to aggregate, the op gives as many candidates as it declares.
  const Value k = e.Number("aggregate_to_topk", 1) != 0 ? e.Parameter("top_k")
                                                        : e.Take(e.ResultSizes(), e.Vector({axis}));
  const Value first = e.Range(e.Reshape(k, e.Vector({})));
  for (Value& x : results) x = e.Op("GatherV2", {x, first, e.Int(axis)});
  return results;
}

constexpr Recipe kRecipes[] = {
    {"custom_call @ApproxTopK", ApproximateTopK, kAny, "", 1, kAny},
    {"custom_call @TopK", TopK, 1, "", 0, 2},
    {"custom_call @stablehlo.dynamic_approx_top_k", ApproximateTopK, kAny, "top_k", 1, kAny},
    {"custom_call @stablehlo.dynamic_top_k", TopK, 1, "k", 0, 2},
    {"sort", Sort, kAny, "", 1, kAny},
    {"tf.XlaKeyValueSort", SortByFirst, 2, "", 0, 2},
    {"tf.XlaSort", SortByFirst},
    {"tf.XlaVariadicSort", Sort, kAny, "dimension", 1, kAny},
    {"top_k", TopK, 1, "", 0, 2},
    {"topk", TopK, 1, "", 0, 2},
};

}  // namespace

std::span<const Recipe> SortRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
