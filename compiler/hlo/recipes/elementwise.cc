// Arithmetic and conversions.
#include "compiler/hlo/recipes/elementwise.h"

#include <complex>

#include "compiler/hlo/recipes/computation.h"

namespace tenon::compiler::hlo {
namespace {

// The tf op for floats and complex numbers, and those for integers and bools if they differ.
struct Twin {
  std::string_view name;
  std::string_view op;
  int operands = 1;
  std::string_view for_integers = "";
  std::string_view for_bools = "";
};
constexpr Twin kTwins[] = {
    {"acos", "Acos"},
    {"acosh", "Acosh"},
    {"add", "AddV2", 2, "", "LogicalOr"},
    {"and", "BitwiseAnd", 2, "", "LogicalAnd"},
    {"asin", "Asin"},
    {"asinh", "Asinh"},
    {"atan", "Atan"},
    {"atan2", "Atan2", 2},
    {"atanh", "Atanh"},
    {"bessel_i1e", "BesselI1e"},
    {"cbrt", "_HloCbrt"},
    {"ceil", "Ceil"},
    {"complex", "Complex", 2},
    {"copy", "Identity"},
    {"cosh", "Cosh"},
    {"cosine", "Cos"},
    {"count_leading_zeros", "_HloLeadingZeros"},
    {"digamma", "Digamma"},
    {"divide", "RealDiv", 2, "_HloDiv"},
    {"erf", "Erf"},
    {"erf_inv", "Erfinv"},
    {"erfc", "Erfc"},
    {"exponential", "Exp"},
    {"exponential_minus_one", "Expm1"},
    {"floor", "Floor"},
    {"is_finite", "IsFinite"},
    {"is_inf", "IsInf"},
    {"lgamma", "Lgamma"},
    {"log", "Log"},
    {"log_plus_one", "Log1p"},
    {"logistic", "Sigmoid"},
    {"maximum", "Maximum", 2, "", "LogicalOr"},
    {"minimum", "Minimum", 2, "", "LogicalAnd"},
    {"multiply", "Mul", 2, "", "LogicalAnd"},
    {"next_after", "NextAfter", 2},
    {"not", "Invert", 1, "", "LogicalNot"},
    {"or", "BitwiseOr", 2, "", "LogicalOr"},
    {"polygamma", "Polygamma", 2},
    {"power", "Pow", 2, "_HloPow"},
    {"remainder", "Mod", 2, "_HloRem"},
    {"round_nearest_afz", "_HloRound"},
    {"round_nearest_even", "Rint"},
    {"rsqrt", "Rsqrt"},
    {"shift_left", "_HloShiftLeft", 2},
    {"shift_right_arithmetic", "_HloShiftRightArithmetic", 2},
    {"shift_right_logical", "_HloShiftRightLogical", 2},
    {"sine", "Sin"},
    {"sinh", "Sinh"},
    {"sqrt", "Sqrt"},
    {"square", "Square"},
    {"subtract", "Sub", 2},
    {"tan", "Tan"},
    {"tanh", "Tanh"},
    {"xor", "BitwiseXor", 2, "", "NotEqual"},
    {"zeta", "Zeta", 2},
};

// Other names of the ops above. Those of CHLO broadcast their operands.
constexpr std::pair<std::string_view, std::string_view> kSynonyms[] = {
    {"arith.addf", "add"},
    {"arith.addi", "add"},
    {"arith.andi", "and"},
    {"arith.divf", "divide"},
    {"arith.divsi", "divide"},
    {"arith.maximumf", "maximum"},
    {"arith.maxsi", "maximum"},
    {"arith.minimumf", "minimum"},
    {"arith.minsi", "minimum"},
    {"arith.mulf", "multiply"},
    {"arith.muli", "multiply"},
    {"arith.ori", "or"},
    {"arith.remsi", "remainder"},
    {"arith.subf", "subtract"},
    {"arith.subi", "subtract"},
    {"arith.xori", "xor"},
    {"broadcast_add", "add"},
    {"broadcast_and", "and"},
    {"broadcast_atan2", "atan2"},
    {"broadcast_complex", "complex"},
    {"broadcast_divide", "divide"},
    {"broadcast_maximum", "maximum"},
    {"broadcast_minimum", "minimum"},
    {"broadcast_multiply", "multiply"},
    {"broadcast_next_after", "next_after"},
    {"broadcast_or", "or"},
    {"broadcast_polygamma", "polygamma"},
    {"broadcast_power", "power"},
    {"broadcast_remainder", "remainder"},
    {"broadcast_shift_left", "shift_left"},
    {"broadcast_shift_right_arithmetic", "shift_right_arithmetic"},
    {"broadcast_shift_right_logical", "shift_right_logical"},
    {"broadcast_subtract", "subtract"},
    {"broadcast_xor", "xor"},
    {"broadcast_zeta", "zeta"},
    {"index.add", "add"},
    {"index.divs", "divide"},
    {"index.maxs", "maximum"},
    {"index.mins", "minimum"},
    {"index.mul", "multiply"},
    {"index.rems", "remainder"},
    {"index.sub", "subtract"},
    {"shape.add", "add"},
    {"shape.div", "divide"},
    {"shape.mul", "multiply"},
};

const Twin& TwinOf(std::string_view name) {
  for (const auto& [synonym, plain] : kSynonyms) {
    if (name == synonym) name = plain;
  }
  return *std::ranges::find(kTwins, name, &Twin::name);
}

// -i log((x + i y) / sqrt(x^2 + y^2))
Value ComplexAtan2(Emitter& e, Value y, Value x) {
  const Value i = e.Cast(e.Constant(Tensor::Scalar(std::complex<float>(0, 1))), DTypeOf(x));
  const Value point = e.Op("AddV2", {x, e.Op("Mul", {i, y})});
  const Value radius = e.Op("Sqrt", e.Op("AddV2", {e.Op("Square", x), e.Op("Square", y)}));
  return e.Op("Mul", {e.Op("Neg", i), e.Op("Log", e.Op("RealDiv", {point, radius}))});
}

// For floats of 16 bits, to which a step in float32 would round back.
Value NextNarrowFloat(Emitter& e, Value x, Value towards) {
  const auto number = [&](double value) { return e.Scalar(value, DType::kInt16); };
  const Value zero = e.Scalar(0, DTypeOf(x));
  const Value rises = e.Test("Less", {x, towards});
  const Value grows = e.Test("Equal", {rises, e.Test("Greater", {x, zero})});
  const Value neighbour = e.Op(
      "AddV2", {e.Op("Bitcast", x, {}, DType::kInt16), e.Select(grows, number(1), number(-1))});
  const Value tiniest = e.Select(rises, number(1), number(INT16_MIN + 1));
  const Value next =
      e.Op("Bitcast", e.Select(e.Test("Equal", {x, zero}), tiniest, neighbour), {}, DTypeOf(x));
  const Value moves = e.Op("LogicalOr", {rises, e.Test("Greater", {x, towards})});
  return e.Select(moves, next, e.Select(e.Test("IsNan", x), x, towards));
}

Value ApplyTwin(Lowering& e, const Values& x) {
  const Twin& twin = TwinOf(e.name());
  std::string_view op = twin.op;
  if (kIntegerTypes.contains(DTypeOf(x[0])) && !twin.for_integers.empty()) op = twin.for_integers;
  if (DTypeOf(x[0]) == DType::kBool && !twin.for_bools.empty()) op = twin.for_bools;
  if (op == "Maximum" || op == "Minimum") return Bounded(e, op, x[0], x[1]);
  if (IsComplex(x[0]) && op == "Atan2") return ComplexAtan2(e, x[0], x[1]);
  if (IsComplex(x[0]) && op == "_HloCbrt") {
    return e.Op("Pow", {x[0], e.Scalar(1.0 / 3, DTypeOf(x[0]))});
  }
  if (op == "NextAfter" && IsFloat(x[0]) && SizeOf(DTypeOf(x[0])) == 2) {
    return NextNarrowFloat(e, x[0], x[1]);
  }
  return e.Widened(op, x, {}, e.dtype() == DTypeOf(x[0]) ? DType::kInvalid : e.dtype());
}

Value Abs(Lowering& e, const Values& x) {
  if (kUnsignedTypes.contains(DTypeOf(x[0]))) return x[0];
  return e.Op(IsComplex(x[0]) ? "ComplexAbs" : "Abs", x, {}, e.dtype());
}

Value Negate(Lowering& e, const Values& x) {
  if (!kUnsignedTypes.contains(DTypeOf(x[0]))) return e.Op("Neg", x);
  return e.Op("Sub", {e.Scalar(0, DTypeOf(x[0])), x[0]});
}

Value Sign(Lowering& e, const Values& x) {
  const DType dtype = DTypeOf(x[0]);
  if (kUnsignedTypes.contains(dtype)) return e.Op("Minimum", {x[0], e.Scalar(1, dtype)});
  if (!IsFloat(x[0])) return e.Op("Sign", x);
  // A zero keeps its sign.
  return e.Select(e.Test("Equal", {x[0], e.Scalar(0, dtype)}), x[0], e.Op("Sign", x));
}

Value PopulationCount(Lowering& e, const Values& x) {
  return e.Cast(e.Op("PopulationCount", x, {}, DType::kUint8), DTypeOf(x[0]));
}

Value Real(Lowering& e, const Values& x) {
  return IsComplex(x[0]) ? e.Op("Real", x, {}, e.dtype()) : x[0];
}

Value Imag(Lowering& e, const Values& x) {
  return e.Op(IsComplex(x[0]) ? "Imag" : "ZerosLike", x, {}, e.dtype());
}

Value Conjugate(Lowering& e, const Values& x) { return IsComplex(x[0]) ? e.Op("Conj", x) : x[0]; }

Value Convert(Lowering& e, const Values& x) {
  Value from = x[0];
  if (!kIntegerTypes.contains(e.dtype())) return e.Cast(from, e.dtype());
  if (IsComplex(from)) from = e.Cast(from, DType::kFloat64);
  return IsFloat(from) ? e.Widened("_HloSaturatingCast", from, {}, e.dtype())
                       : e.Cast(from, e.dtype());
}

// To arith, a bool is a signed integer of one bit.
Value Resize(Lowering& e, const Values& x) {
  if (e.dtype() == DType::kBool) {
    return e.Cast(e.Op("BitwiseAnd", {x[0], e.Scalar(1, DTypeOf(x[0]))}), e.dtype());
  }
  const Value resized = e.Cast(x[0], e.dtype());
  return DTypeOf(x[0]) == DType::kBool ? e.Op("Sub", {e.Scalar(0, e.dtype()), resized}) : resized;
}

// arith's integers have no sign of their own, and here count as unsigned.
Value ConvertUnsigned(Lowering& e, const Values& x) {
  if (e.dtype() == DType::kBool) return Resize(e, x);
  return e.Cast(e.Cast(x[0], UnsignedOfSize(SizeOf(DTypeOf(x[0])))), e.dtype());
}

// The upper half of the whole product.
Value MultiplyHigh(Lowering& e, const Values& x) {
  const DType dtype = DTypeOf(x[0]);
  const DType wide = kUnsignedTypes.contains(dtype) ? DType::kUint64 : DType::kInt64;
  const Value bits = e.Cast(e.Int(8 * std::min<int64_t>(SizeOf(dtype), 4)), wide);
  const auto high = [&](Value y) { return e.Op("RightShift", {y, bits}); };
  const auto times = [&](Value a, Value b) { return e.Op("Mul", {a, b}); };
  const Value a = e.Cast(x[0], wide);
  const Value b = e.Cast(x[1], wide);
  if (SizeOf(dtype) < 8) return e.Cast(high(times(a, b)), dtype);
  // Long multiplication, with digits of 32 bits. Only the upper ones have a sign.
  const auto low = [&](Value y) {
    return e.Op("BitwiseAnd", {y, e.Cast(e.Int(UINT32_MAX), wide)});
  };
  const Value first = e.Op("AddV2", {times(high(a), low(b)), low(high(times(low(a), low(b))))});
  const Value second = e.Op("AddV2", {times(low(a), high(b)), low(first)});
  return e.Op("AddV2", {times(high(a), high(b)), e.Op("AddV2", {high(first), high(second)})});
}

Value ReducePrecision(Lowering& e, const Values& x) {
  return e.Widened(
      "_HloReducePrecision", x,
      {{"exponent_bits", e.Number("exponent_bits")}, {"mantissa_bits", e.Number("mantissa_bits")}});
}

// CHLO's operands line up at their last axes, or as the attribute says.
Values Aligned(Lowering& e) {
  Values x = e.operands();
  const Axes axes = e.List("broadcast_dimensions");
  const int rank = std::max(RankOf(x[0]), RankOf(x[1]));
  if (axes.empty() || RankOf(x[0]) == RankOf(x[1]) || RankOf(x[0]) < 0 || RankOf(x[1]) < 0)
    return x;
  Value& lower = RankOf(x[0]) < rank ? x[0] : x[1];
  e.CheckAxes(rank, axes, "broadcast_dimensions");
  if (e.status().ok()) lower = Align(e, lower, axes, rank);
  return x;
}

constexpr Recipe kOthers[] = {
    {"abs", Elementwise<Abs>},
    {"arith.extf", Elementwise<Convert>},
    {"arith.extsi", Elementwise<Resize>},
    {"arith.extui", Elementwise<ConvertUnsigned>},
    {"arith.fptosi", Elementwise<Convert>},
    {"arith.index_cast", Elementwise<Resize>},
    {"arith.index_castui", Elementwise<ConvertUnsigned>},
    {"arith.negf", Elementwise<Negate>},
    {"arith.sitofp", Elementwise<Resize>},
    {"arith.truncf", Elementwise<Convert>},
    {"arith.trunci", Elementwise<Resize>},
    {"arith.uitofp", Elementwise<ConvertUnsigned>},
    {"conj", Elementwise<Conjugate>},
    {"convert", Elementwise<Convert>},
    {"imag", Elementwise<Imag>},
    {"index.casts", Elementwise<Resize>},
    {"mulhi", Elementwise<MultiplyHigh>, 2},
    {"negate", Elementwise<Negate>},
    {"popcnt", Elementwise<PopulationCount>},
    {"real", Elementwise<Real>},
    {"reduce_precision", Elementwise<ReducePrecision>},
    {"sign", Elementwise<Sign>},
    {"tf.XlaReducePrecision", Elementwise<ReducePrecision>},
};

}  // namespace

Values ApplyElementwise(Lowering& e, ElementFunction function) {
  if (e.name().starts_with("broadcast_")) return {function(e, Aligned(e))};
  // A predicate or a bound may be a scalar.
  const bool takes_scalars = e.operands().size() == 3;
  Values x = e.operands();
  Value sizes;
  bool has_whole_operand = false;
  for (auto [i, operand] : llvm::enumerate(x)) {
    if (takes_scalars && i != 1 && RankOf(operand) == 0) continue;
    CheckSameShape(e, e[takes_scalars ? 1 : 0], operand);
    if (mlir::Operation* broadcast = SoundProducer(operand, "BroadcastTo", 2)) {
      operand = broadcast->getOperand(0);
      if (RankOf(broadcast->getResult(0)) > 0) sizes = broadcast->getOperand(1);
    } else {
      has_whole_operand |= !takes_scalars || i == 1 || RankOf(operand) > 0;
    }
  }
  const Value result = function(e, x);
  return {has_whole_operand || !sizes ? result : e.Broadcast(result, sizes)};
}

std::span<const Recipe> ElementwiseRecipes() {
  static const auto* const recipes = [] {
    auto* all = new std::vector<Recipe>(std::begin(kOthers), std::end(kOthers));
    for (const Twin& twin : kTwins)
      all->push_back({twin.name, Elementwise<ApplyTwin>, twin.operands});
    for (const auto& [name, plain] : kSynonyms) all->push_back({name, Elementwise<ApplyTwin>, 2});
    return all;
  }();
  return *recipes;
}

}  // namespace tenon::compiler::hlo
