// Comparisons, logic, and the ops that keep numbers within bounds.
#include <algorithm>
#include <functional>

#include "ops/engines/elementwise.h"
#include "ops/math/math_ops.h"

namespace tenon {
namespace {

using enum FloatFunction;

template <bool kEqual>
struct Equality {
  bool incompatible_shape_error = true;

  absl::Status Prepare(PrepareContext& c) const {
    if (!incompatible_shape_error) {
      // Even the result's rank depends on the sizes.
      if (!c.shape(0).IsFullyKnown() || !c.shape(1).IsFullyKnown()) return absl::OkStatus();
      if (!BroadcastShapes(c.shape(0), c.shape(1))) {
        c.SetOutput(0, {});
        return c.Run([](const RunContext& io) { *io.out<bool>(0) = !kEqual; });
      }
    }
    using Compare = std::conditional_t<kEqual, std::equal_to<>, std::not_equal_to<>>;
    return PrepareElementwise<2, kDataTypes, kNone, Compare, bool>(c);
  }
};

template <bool kEqual>
void AddEquality(OpRegistry& ops, std::string_view name) {
  ops.Add(name, "T, T -> bool", Equality<kEqual>{})
      .Attr("incompatible_shape_error", &Equality<kEqual>::incompatible_shape_error);
}

// As in TensorFlow, the lower bound wins, and a bound that is NaN is ignored.
struct Clip {
  auto operator()(auto x, auto low, auto high) const { return std::max(std::min(x, high), low); }
  template <Complex T>
  T operator()(T x, T low, T high) const {
    return {(*this)(x.real(), low.real(), high.real()), (*this)(x.imag(), low.imag(), high.imag())};
  }
};

absl::Status PrepareClipByValue(PrepareContext& c) {
  for (const int bound : {1, 2}) {
    if (c.shape(bound).rank() > 0 && !MayBeEqual(c.shape(bound), c.shape(0))) {
      return InvalidArgument("a bound must be a scalar or have the value's shape ", c.shape(0),
                             ", not ", c.shape(bound));
    }
  }
  return PrepareElementwise<3, kNumberTypes, kClip, Clip>(c);
}

}  // namespace

void RegisterComparisons(OpRegistry& ops) {
  AddEquality<true>(ops, "Equal");
  AddEquality<false>(ops, "NotEqual");
  AddComparison<kRealTypes>(ops, "Less", std::less<>());
  AddComparison<kRealTypes>(ops, "LessEqual", std::less_equal<>());
  AddComparison<kRealTypes>(ops, "Greater", std::greater<>());
  AddComparison<kRealTypes>(ops, "GreaterEqual", std::greater_equal<>());

  constexpr TypeSet kBool{DType::kBool};
  AddBinary<kBool>(ops, "LogicalAnd", std::bit_and<>());
  AddBinary<kBool>(ops, "LogicalOr", std::bit_or<>());
  AddUnary<kBool>(ops, "LogicalNot", std::logical_not<>());

  AddBinary<kRealTypes, kMaximum>(ops, "Maximum", [](auto a, auto b) { return MaximumOf(a, b); });
  AddBinary<kRealTypes, kMinimum>(ops, "Minimum", [](auto a, auto b) { return MinimumOf(a, b); });
  ops.Add("ClipByValue", "T, T, T -> T", PrepareClipByValue).Where("T", kNumberTypes);
}

}  // namespace tenon
