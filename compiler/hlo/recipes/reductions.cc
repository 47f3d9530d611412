// The ops that fold elements with a computation. The common computations reach tf's reductions and
// pools. Any other takes the elements in order, in a loop whose trips work on whole tensors.
#include <limits>

#include "compiler/hlo/recipes/computation.h"
#include "compiler/hlo/recipes/windows.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler::hlo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Monoid {
  std::string_view combiner;
  std::string_view reduction;
  double identity;
};
constexpr Monoid kMonoids[] = {
    {"AddV2", "Sum", 0},           {"Mul", "Prod", 1},       {"Maximum", "Max", -kInfinity},
    {"Minimum", "Min", kInfinity}, {"LogicalAnd", "All", 1}, {"LogicalOr", "Any", 0},
};

const Monoid* MonoidOf(mlir::Block& body) {
  const Monoid* found = std::ranges::find(kMonoids, CombinerOf(body), &Monoid::combiner);
  return found == std::end(kMonoids) ? nullptr : found;
}

Value IdentityOf(Emitter& e, const Monoid& monoid, DType dtype) {
  if (!kIntegerTypes.contains(dtype)) return e.Scalar(monoid.identity, dtype);
  return e.Op("_HloSaturatingCast", e.Scalar(monoid.identity, DType::kFloat64), {}, dtype);
}

Value StartFrom(Emitter& e, const Monoid& monoid, Value initial, Value folded) {
  return UniformValue(initial) == monoid.identity ? folded
                                                  : e.Op(monoid.combiner, {folded, initial});
}

// The inputs, in the types that the computation works in, and their initial values.
struct Folded {
  Values inputs;
  Values initial;
};

std::optional<Folded> ReadFolded(Lowering& e) {
  const std::vector<DType> dtypes = DTypesOf(e.op()->getResultTypes());
  if (dtypes.empty() || e.operands().size() != 2 * dtypes.size()) {
    e.Fail("it needs an input and an initial value for each result");
    return std::nullopt;
  }
  std::vector<DType> both = dtypes;
  llvm::append_range(both, dtypes);
  Folded folded;
  for (const auto [i, dtype] : llvm::enumerate(dtypes)) {
    folded.inputs.push_back(e.Cast(e[i], dtype));
    folded.initial.push_back(e.Cast(Underlying(e[dtypes.size() + i]), dtype));
    if (RankOf(folded.initial.back()) > 0) e.Fail("an initial value must be a scalar");
    CheckSameShape(e, e[0], e[i]);
  }
  return CheckComputation(e, e.body(), both, dtypes) ? std::optional(folded) : std::nullopt;
}

Values Step(Lowering& e, const Values& so_far, const Values& elements) {
  Values arguments = so_far;
  arguments.append(elements);
  return Apply(e, e.body(), arguments);
}

// "Max" or "Min" if the computation picks the first extreme value and its index, as JAX and
// TensorFlow spell that.
std::string_view ArgExtremeOf(mlir::Block& body) {
  for (const auto& [reduction, beats] : {std::pair("Max", "Greater"), std::pair("Min", "Less")}) {
    const std::string wins = Cat("LogicalOr(", beats, "(0,2),NotEqual(0,0))");
    const std::string holds = Cat(beats, "Equal(0,2)");
    const std::string both = Formula(body, 0) + Formula(body, 1);
    if (both == Cat("SelectV2(", wins, ",0,2)SelectV2(LogicalOr(", wins,
                    ",LogicalAnd(Equal(0,2),Less(1,3))),1,3)") ||
        both == Cat("SelectV2(", holds, ",0,2)SelectV2(Equal(0,2),Minimum(1,3),SelectV2(", holds,
                    ",1,3))")) {
      return reduction;
    }
  }
  return "";
}

Values FindExtreme(Lowering& e, const Folded& folded, const Axes& axes) {
  if (folded.inputs.size() != 2 || axes.size() != 1 || IotaAxisOf(e[1]) != axes[0] ||
      !kIndexTypes.contains(e.dtype(1)) || ConstantInt(folded.initial[1]) != 0 ||
      !kRealTypes.contains(e.dtype(0)) || ConstantInt(e.Size(e[0], axes[0])) == 0) {
    return {};
  }
  const std::string_view reduction = ArgExtremeOf(e.body());
  if (reduction.empty()) return {};
  const Monoid& monoid = *std::ranges::find(kMonoids, reduction, &Monoid::reduction);
  const std::optional<double> start = UniformValue(folded.initial[0]);
  if (!start || start != UniformValue(IdentityOf(e, monoid, e.dtype(0)))) return {};
  const Value x = folded.inputs[0];
  const Value axis = e.Int(axes[0]);
  const Value extreme = e.Op(reduction, {x, axis});
  const Value index = e.Op(Cat("Arg", reduction), {x, axis}, {}, e.dtype(1));
  if (!IsFloat(x)) return {extreme, index};
  // The first NaN wins, where tf's op passes over it.
  const Value first_nan = e.Op("ArgMax", {e.Test("IsNan", x), axis}, {}, e.dtype(1));
  return {extreme, e.Select(e.Test("IsNan", extreme), first_nan, index)};
}

Values Reduce(Lowering& e) {
  const std::optional<Folded> folded = ReadFolded(e);
  if (!folded) return {};
  Axes axes =
      e.AxesOf(e[0], e.Find("dimensions_to_reduce") ? "dimensions_to_reduce" : "dimensions");
  llvm::sort(axes);
  if (const Monoid* monoid = MonoidOf(e.body())) {
    const Value total = e.Op(monoid->reduction, {folded->inputs[0], e.Vector(axes)});
    return {StartFrom(e, *monoid, folded->initial[0], total)};
  }
  if (Values extreme = FindExtreme(e, *folded, axes); !extreme.empty()) return extreme;
  const Value kept = e.OtherAxes(e[0], axes);
  const Value sizes = e.Take(e.Sizes(e[0]), kept);
  const Value count = e.Product(e.Sizes(e[0], axes));
  const Value order = e.Concat({e.Vector(axes), kept});
  Values rows;
  Values state;
  for (const auto [input, initial] : llvm::zip(folded->inputs, folded->initial)) {
    rows.push_back(e.Reshape(e.Transpose(input, order), e.Concat({count, sizes})));
    state.push_back(e.Broadcast(initial, sizes));
  }
  return e.Repeat(e.Take(count, e.Int(0)), state, [&](Value row, const Values& so_far) {
    return Step(e, so_far, llvm::map_to_vector<4>(rows, [&](Value x) { return e.Take(x, row); }));
  });
}

Windows ReadWindows(Lowering& e) {
  const Value sizes = e.Parameter("window_dimensions");
  const std::optional<Ints> known = ConstantInts(sizes);
  if (known && ((RankOf(e[0]) >= 0 && RankOf(e[0]) != std::ssize(*known)) ||
                llvm::any_of(*known, [](int64_t size) { return size < 1; }))) {
    e.Fail("window_dimensions needs a positive size for each axis of ", ShapeOf(e[0]));
  }
  return Windows::Read(e, sizes, "base_dilations", "window_dilations");
}

// Windows that are known, and have no holes.
struct PlainWindows {
  static std::optional<PlainWindows> Of(const Windows& w) {
    const std::optional<Ints> sizes = ConstantInts(w.sizes);
    const std::optional<Ints> strides = ConstantInts(w.strides);
    const std::optional<Ints> low = ConstantInts(w.low);
    const std::optional<Ints> high = ConstantInts(w.high);
    if (!sizes || !strides || !low || !high || !IsAll(w.dilations, 1) ||
        !IsAll(w.base_dilations, 1)) {
      return std::nullopt;
    }
    return PlainWindows{*sizes, *strides, *low, *high};
  }

  int rank() const { return static_cast<int>(sizes.size()); }
  bool Slides(int axis) const {
    return sizes[axis] != 1 || strides[axis] != 1 || low[axis] != 0 || high[axis] != 0;
  }

  Ints sizes;
  Ints strides;
  Ints low;
  Ints high;
};

// A running total is spelled as windows that are as long as their axis.
struct Scan {
  static std::optional<Scan> Of(Emitter& e, Value x, const PlainWindows& w) {
    Axes sliding = Sequence(0, w.rank());
    std::erase_if(sliding, [&](int64_t axis) { return !w.Slides(static_cast<int>(axis)); });
    if (sliding.size() != 1) return std::nullopt;
    const int64_t axis = sliding[0];
    const int64_t length = w.sizes[axis];
    const bool reverse = w.low[axis] == 0;
    if (ConstantInt(e.Size(x, axis)) != length || w.strides[axis] != 1 ||
        (reverse ? w.high[axis] != length - 1 : w.low[axis] != length - 1 || w.high[axis] != 0)) {
      return std::nullopt;
    }
    return Scan{w.rank(), axis, length, reverse};
  }

  // Each step doubles how far back every element has looked.
  Values ByDoubling(Lowering& e, Values totals, const Values& identities) const {
    for (int64_t reach = 1; reach < length; reach += std::min(reach, length - reach)) {
      Axes shift(rank, 0);
      shift[axis] = reverse ? -reach : reach;
      const Value low = e.Vector(shift);
      Values shifted;
      for (const auto [x, identity] : llvm::zip(totals, identities)) {
        shifted.push_back(e.Pad(x, identity, low, e.Op("Neg", low), e.Op("ZerosLike", low)));
      }
      totals = reverse ? Step(e, totals, shifted) : Step(e, shifted, totals);
    }
    return totals;
  }

  Value With(Lowering& e, const Monoid& monoid, Value x) const {
    if (monoid.combiner != "AddV2" && monoid.combiner != "Mul") {
      return ByDoubling(e, {x}, {IdentityOf(e, monoid, DTypeOf(x))})[0];
    }
    return e.Op(monoid.combiner == "Mul" ? "Cumprod" : "Cumsum", {x, e.Int(axis)},
                {{"reverse", reverse}});
  }

  int rank;
  int64_t axis;
  int64_t length;
  bool reverse;
};

// Null unless the windows are those of a 2-D pool, with any layout.
Value Pool(Emitter& e, const Monoid& monoid, Value x, PlainWindows w) {
  const bool sums = monoid.combiner == "AddV2";
  const int added = 4 - w.rank();
  if (DTypeOf(x) != DType::kFloat32 || added < 0 || (!sums && monoid.combiner != "Maximum")) {
    return nullptr;
  }
  for (int axis = 0; axis < w.rank(); ++axis) {
    constexpr int64_t kMaxSize = 1 << 12;  // Their product is exact as a float.
    const int64_t size = w.sizes[axis];
    if (size > kMaxSize || w.strides[axis] > kMaxSize || std::min(w.low[axis], w.high[axis]) < 0 ||
        std::max(w.low[axis], w.high[axis]) >= size ||
        ConstantInt(e.Size(x, axis)).value_or(size) < size - w.low[axis] - w.high[axis]) {
      return nullptr;
    }
  }
  for (Ints* steps : {&w.sizes, &w.strides}) steps->insert(steps->begin(), added, 1);
  for (Ints* padding : {&w.low, &w.high}) padding->insert(padding->begin(), added, 0);
  if (w.Slides(0) || (w.Slides(1) && w.Slides(3))) return nullptr;
  const bool channels_first = w.Slides(3);
  const auto image = [&](const Ints& all) {
    return channels_first ? Ints{all[2], all[3]} : Ints{all[1], all[2]};
  };
  for (int i = 0; i < added; ++i) x = e.Op("ExpandDims", {x, e.Int(0)});
  if (channels_first) x = e.Transpose(x, e.Vector({0, 2, 3, 1}));
  x = e.Op(sums ? "_ZeroPaddedAvgPool" : "_HloMaxPool", x,
           {{"ksize", AroundImage(image(w.sizes), 1)},
            {"strides", AroundImage(image(w.strides), 1)},
            {"padding", std::string("EXPLICIT")},
            {"explicit_paddings", ExplicitPaddings(image(w.low), image(w.high))}});
  if (channels_first) x = e.Transpose(x, e.Vector({0, 3, 1, 2}));
  if (added > 0) x = e.Op("Squeeze", x, {{"squeeze_dims", Sequence(0, added)}});
  if (!sums) return x;
  return e.Op("Mul", {x, e.Cast(e.Int(Shape(w.sizes).num_elements()), DType::kFloat32)});
}

Values ReduceWindow(Lowering& e) {
  const std::optional<Folded> folded = ReadFolded(e);
  if (!folded) return {};
  const Windows windows = ReadWindows(e);
  if (!e.status().ok()) return {};
  const Monoid* monoid = MonoidOf(e.body());
  const Value x = folded->inputs[0];
  const std::optional<PlainWindows> plain = PlainWindows::Of(windows);
  const std::optional<Scan> scan = plain ? Scan::Of(e, x, *plain) : std::nullopt;
  if (plain && monoid != nullptr) {
    const Value result = scan ? scan->With(e, *monoid, x) : Pool(e, *monoid, x, *plain);
    if (result) return {StartFrom(e, *monoid, folded->initial[0], result)};
  }
  // StableHLO leaves the grouping open, but in order a long scan would take quadratic time.
  constexpr int64_t kLongestScanInOrder = 128;
  if (scan && scan->length > kLongestScanInOrder && IsShort(e.body())) {
    const Values first = llvm::map_to_vector<4>(
        folded->initial, [&](Value initial) { return e.Broadcast(initial, e.Sizes(x)); });
    return scan->ByDoubling(e, Step(e, first, folded->inputs), folded->initial);
  }
  Values padded;
  Values state;
  for (const auto [input, initial] : llvm::zip(folded->inputs, folded->initial)) {
    padded.push_back(
        windows.Pad(e, input, monoid != nullptr ? IdentityOf(e, *monoid, e.dtype()) : initial));
    state.push_back(e.Broadcast(initial, windows.Counts(e, padded.back())));
  }
  return windows.Fold(e, padded, state, [&](Value, const Values& so_far, const Values& elements) {
    return Step(e, so_far, elements);
  });
}

Values SelectAndScatter(Lowering& e) {
  const DType own = DTypeOf(e[0]);
  const Windows windows = ReadWindows(e);
  if (!CheckComputation(e, e.body(0), {own, own}, {DType::kBool}) ||
      !CheckComputation(e, e.body(1), {e.dtype(), e.dtype()}, {e.dtype()})) {
    return {};
  }
  const Value zero = e.Scalar(0, own);
  const Value nowhere = e.Int(-1);
  const Value sizes = e.Sizes(e[0]);
  const Values padded = {windows.Pad(e, e[0], zero),
                         windows.Pad(e, e.Reshape(e.Range(e.Count(e[0])), sizes), nowhere)};
  const Value counts = windows.Counts(e, padded[0]);
  const Values chosen = windows.Fold(
      e, padded, {e.Broadcast(zero, counts), e.Broadcast(nowhere, counts)},
      [&](Value, const Values& best, const Values& next) {
        const Value holds = e.Op("LogicalAnd", {e.Test("NotEqual", {best[1], nowhere}),
                                                Apply(e, e.body(0), {best[0], next[0]})[0]});
        const Value stays = e.Op("LogicalOr", {holds, e.Test("Equal", {next[1], nowhere})});
        return Values{e.Select(stays, best[0], next[0]), e.Select(stays, best[1], next[1])};
      });
  CheckSameShape(e, e[1], e.Broadcast(zero, counts));
  const Value target = e.Flatten(e.Broadcast(e.Cast(e[2], e.dtype()), sizes));
  const Value source = e.Flatten(e.Reshape(e.Cast(e[1], e.dtype()), counts));
  return {
      e.Reshape(ScatterToPlaces(e, e.body(1), {target}, e.Flatten(chosen[1]), {source})[0], sizes)};
}

Values Map(Lowering& e) {
  if (e.operands().empty()) return e.Fail("it needs an operand");
  const std::vector<DType> dtypes = DTypesOf(e.op()->getOperandTypes());
  for (const Value x : e.operands()) CheckSameShape(e, e[0], x);
  if (!CheckComputation(e, e.body(), dtypes, {e.dtype()})) return {};
  return Apply(e, e.body(), e.operands());
}

constexpr std::string_view kWindowParameters =
    "window_dimensions window_strides base_dilations window_dilations padding";

constexpr Recipe kRecipes[] = {
    {"custom_call @stablehlo.dynamic_reduce_window", ReduceWindow, kAny, kWindowParameters, 1,
     kAny},
    {"map", Map, kAny, "", 1},
    {"reduce", Reduce, kAny, "", 1, kAny},
    {"reduce_window", ReduceWindow, kAny, "", 1, kAny},
    {"select_and_scatter", SelectAndScatter, 3, "", 2},
    {"tf.XlaReduce", Reduce, 2, "", 1},
    {"tf.XlaReduceWindow", ReduceWindow, 2, kWindowParameters, 1},
    {"tf.XlaSelectAndScatter", SelectAndScatter, 3, "window_dimensions window_strides padding", 2},
    {"tf.XlaVariadicReduce", Reduce, kAny, "", 1, kAny},
    {"tf.XlaVariadicReduceV2", Reduce, kAny, "", 1, kAny},
};

}  // namespace

std::span<const Recipe> ReductionRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
