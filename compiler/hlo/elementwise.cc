// Elementwise ops. Their operands have one shape, to which explicit broadcasts bring them. Those
// are taken off, since tf ops broadcast by themselves.
#include <complex>
#include <limits>

#include "compiler/hlo/lowering.h"
#include "llvm/ADT/StringSwitch.h"

namespace tenon::compiler::hlo {
namespace {

using Function = Value (*)(Lowering& e, const Values& x);

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsComplex(Value x) { return kComplexTypes.contains(DTypeOf(x)); }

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
    {"arith.addi", "add"},
    {"arith.andi", "and"},
    {"arith.divsi", "divide"},
    {"arith.maxsi", "maximum"},
    {"arith.minsi", "minimum"},
    {"arith.muli", "multiply"},
    {"arith.ori", "or"},
    {"arith.remsi", "remainder"},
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

bool IsScalar(Value x, double number) { return RankOf(x) == 0 && UniformValue(x) == number; }

// Complex numbers are ordered by their real parts, and then by their imaginary ones.
Value Ordered(Emitter& e, std::string_view op, Value a, Value b) {
  if (!IsComplex(a) || op == "Equal" || op == "NotEqual") return e.Test(op, {a, b});
  const DType part = DTypeOf(a) == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  const Values real = {e.Op("Real", a, {}, part), e.Op("Real", b, {}, part)};
  const Values imaginary = {e.Op("Imag", a, {}, part), e.Op("Imag", b, {}, part)};
  return e.Select(e.Test("Equal", real), e.Test(op, imaginary), e.Test(op, real));
}

// Activations are spelled as bounds, and only under their own names do they fuse.
Value Bounded(Emitter& e, std::string_view op, Value x, Value bound) {
  if (IsComplex(x))
    return e.Select(Ordered(e, op == "Maximum" ? "Less" : "Greater", x, bound), bound, x);
  if (IsConstant(x)) std::swap(x, bound);
  if (!IsFloat(x) || DTypeOf(x) != DTypeOf(bound)) return e.Op(op, {x, bound});
  if (IsScalar(bound, op == "Maximum" ? -kInfinity : kInfinity)) return x;
  if (op == "Maximum" && IsScalar(bound, 0)) return e.Op("Relu", x);
  mlir::Operation* relu = Producer(x, "Relu");
  if (op == "Minimum" && IsScalar(bound, 6) && relu != nullptr && relu->getNumOperands() == 1) {
    return e.Op("Relu6", relu->getOperand(0));
  }
  return e.Op(op, {x, bound});
}

// -i log((x + i y) / sqrt(x^2 + y^2))
Value ComplexAtan2(Emitter& e, Value y, Value x) {
  const Value i = e.Cast(e.Constant(Tensor::Scalar(std::complex<float>(0, 1))), DTypeOf(x));
  const Value point = e.Op("AddV2", {x, e.Op("Mul", {i, y})});
  const Value radius = e.Op("Sqrt", e.Op("AddV2", {e.Op("Square", x), e.Op("Square", y)}));
  return e.Op("Mul", {e.Op("Neg", i), e.Op("Log", e.Op("RealDiv", {point, radius}))});
}

Value ApplyTwin(Lowering& e, const Values& x) {
  const Twin& twin = TwinOf(e.name());
  std::string_view op = twin.op;
  if (kIntegerTypes.contains(DTypeOf(x[0])) && !twin.for_integers.empty()) op = twin.for_integers;
  if (DTypeOf(x[0]) == DType::kBool && !twin.for_bools.empty()) op = twin.for_bools;
  if (op == "Maximum" || op == "Minimum") return Bounded(e, op, x[0], x[1]);
  if (IsComplex(x[0]) && op == "Atan2") return ComplexAtan2(e, x[0], x[1]);
  if (IsComplex(x[0]) && op == "_HloCbrt")
    return e.Op("Pow", {x[0], e.Scalar(1.0 / 3, DTypeOf(x[0]))});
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

Value IsSignedInfinity(Lowering& e, const Values& x) {
  const double infinity = e.name() == "is_pos_inf" ? kInfinity : -kInfinity;
  return e.Test("Equal", {x[0], e.Scalar(infinity, DTypeOf(x[0]))});
}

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
  return DTypeOf(x[0]) == DType::kBool ? e.Op("Neg", resized) : resized;
}

Value ReducePrecision(Lowering& e, const Values& x) {
  return e.Widened(
      "_HloReducePrecision", x,
      {{"exponent_bits", e.Number("exponent_bits")}, {"mantissa_bits", e.Number("mantissa_bits")}});
}

Value Select(Lowering& e, const Values& x) { return e.Select(x[0], x[1], x[2]); }

Value Clamp(Lowering& e, const Values& x) {
  if (DTypeOf(x[1]) == DType::kBool) {
    return e.Op("LogicalAnd", {e.Op("LogicalOr", {x[1], x[0]}), x[2]});
  }
  return Bounded(e, "Minimum", Bounded(e, "Maximum", x[1], x[0]), x[2]);
}

Value Compare(Lowering& e, const Values& x) {
  const std::string direction = e.Text("comparison_direction");
  const char* op = llvm::StringSwitch<const char*>(direction)
                       .Case("EQ", "Equal")
                       .Case("NE", "NotEqual")
                       .Case("LT", "Less")
                       .Case("LE", "LessEqual")
                       .Case("GT", "Greater")
                       .Case("GE", "GreaterEqual")
                       .Default(nullptr);
  if (op == nullptr) e.Fail("\"", direction, "\" is not a comparison_direction");
  Values keys = x;
  for (Value& key : keys) {
    if (DTypeOf(key) == DType::kBool) key = e.Cast(key, DType::kUint8);
    if (IsFloat(key) && e.Text("compare_type") == "TOTALORDER") key = TotalOrder(e, key);
  }
  return Ordered(e, op == nullptr ? "Equal" : op, keys[0], keys[1]);
}

Value CompareIntegers(Lowering& e, const Values& x) {
  // In the order of arith's predicates. The last four come again, for unsigned numbers.
  constexpr const char* kOps[] = {"Equal",     "NotEqual", "Less",
                                  "LessEqual", "Greater",  "GreaterEqual"};
  const uint64_t predicate = e.Number("predicate");
  const bool is_unsigned = predicate >= std::size(kOps);
  const DType dtype = is_unsigned ? DType::kUint64 : DType::kInt64;
  return e.Test(kOps[(is_unsigned ? predicate - 4 : predicate) % std::size(kOps)],
                {e.Cast(x[0], dtype), e.Cast(x[1], dtype)});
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

template <Function kFunction>
Values Elementwise(Lowering& e) {
  if (e.name().starts_with("broadcast_")) return {kFunction(e, Aligned(e))};
  // A predicate or a bound may be a scalar.
  const bool takes_scalars = e.operands().size() == 3;
  const PartialShape shape = ShapeOf(e[takes_scalars ? 1 : 0]);
  Values x = e.operands();
  Value sizes;
  bool has_whole_operand = false;
  for (auto [i, operand] : llvm::enumerate(x)) {
    if (takes_scalars && i != 1 && RankOf(operand) == 0) continue;
    if (const PartialShape own = ShapeOf(operand); shape && own && !MayBeEqual(*shape, *own)) {
      return e.Fail("the shapes ", shape, " and ", own, " differ");
    }
    mlir::Operation* broadcast = Producer(operand, "BroadcastTo");
    if (broadcast != nullptr && broadcast->getNumOperands() == 2) {
      operand = broadcast->getOperand(0);
      if (RankOf(broadcast->getResult(0)) > 0) sizes = broadcast->getOperand(1);
    } else {
      has_whole_operand |= !takes_scalars || i == 1 || RankOf(operand) > 0;
    }
  }
  const Value result = kFunction(e, x);
  return {has_whole_operand || !sizes ? result : e.Broadcast(result, sizes)};
}

constexpr Recipe kOthers[] = {
    {"abs", Elementwise<Abs>},
    {"arith.cmpi", Elementwise<CompareIntegers>, 2},
    {"arith.extsi", Elementwise<Resize>},
    {"arith.index_cast", Elementwise<Resize>},
    {"arith.select", Elementwise<Select>, 3},
    {"arith.trunci", Elementwise<Resize>},
    {"broadcast_compare", Elementwise<Compare>, 2},
    {"broadcast_select", Elementwise<Select>, 3},
    {"clamp", Elementwise<Clamp>, 3},
    {"compare", Elementwise<Compare>, 2},
    {"conj", Elementwise<Conjugate>},
    {"convert", Elementwise<Convert>},
    {"imag", Elementwise<Imag>},
    {"index.casts", Elementwise<Resize>},
    {"is_neg_inf", Elementwise<IsSignedInfinity>},
    {"is_pos_inf", Elementwise<IsSignedInfinity>},
    {"negate", Elementwise<Negate>},
    {"popcnt", Elementwise<PopulationCount>},
    {"real", Elementwise<Real>},
    {"reduce_precision", Elementwise<ReducePrecision>},
    {"select", Elementwise<Select>, 3},
    {"sign", Elementwise<Sign>},
    {"tf.XlaReducePrecision", Elementwise<ReducePrecision>},
};

}  // namespace

Value TotalOrder(Emitter& e, Value x) { return e.Widened("_HloTotalOrder", x, {}, DType::kInt64); }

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
