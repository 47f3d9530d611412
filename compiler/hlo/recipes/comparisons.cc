// The elementwise ops that compare and choose.
#include <limits>

#include "compiler/hlo/recipes/computation.h"
#include "compiler/hlo/recipes/elementwise.h"
#include "llvm/ADT/StringSwitch.h"

namespace tenon::compiler::hlo {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsScalar(Value x, double number) { return RankOf(x) == 0 && UniformValue(x) == number; }

// Complex numbers are ordered by their real parts, and then by their imaginary ones.
Value Ordered(Emitter& e, std::string_view op, Value a, Value b) {
  if (!IsComplex(a) || op == "Equal" || op == "NotEqual") return e.Test(op, {a, b});
  const DType part = DTypeOf(a) == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
  const Values real = {e.Op("Real", a, {}, part), e.Op("Real", b, {}, part)};
  const Values imaginary = {e.Op("Imag", a, {}, part), e.Op("Imag", b, {}, part)};
  return e.Select(e.Test("Equal", real), e.Test(op, imaginary), e.Test(op, real));
}

Value IsSignedInfinity(Lowering& e, const Values& x) {
  const double infinity = e.name() == "is_pos_inf" ? kInfinity : -kInfinity;
  return e.Test("Equal", {x[0], e.Scalar(infinity, DTypeOf(x[0]))});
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

constexpr Recipe kRecipes[] = {
    {"arith.cmpi", Elementwise<CompareIntegers>, 2},
    {"arith.select", Elementwise<Select>, 3},
    {"broadcast_compare", Elementwise<Compare>, 2},
    {"broadcast_select", Elementwise<Select>, 3},
    {"clamp", Elementwise<Clamp>, 3},
    {"compare", Elementwise<Compare>, 2},
    {"is_neg_inf", Elementwise<IsSignedInfinity>},
    {"is_pos_inf", Elementwise<IsSignedInfinity>},
    {"select", Elementwise<Select>, 3},
};

}  // namespace

// Activations are spelled as bounds, and only under their own names do they fuse.
Value Bounded(Emitter& e, std::string_view op, Value x, Value bound) {
  if (IsComplex(x)) {
    return e.Select(Ordered(e, op == "Maximum" ? "Less" : "Greater", x, bound), bound, x);
  }
  if (IsConstant(x)) std::swap(x, bound);
  if (!IsFloat(x) || DTypeOf(x) != DTypeOf(bound)) return e.Op(op, {x, bound});
  if (IsScalar(bound, op == "Maximum" ? -kInfinity : kInfinity)) return x;
  if (op == "Maximum" && IsScalar(bound, 0)) return e.Op("Relu", x);
  mlir::Operation* relu = SoundProducer(x, "Relu");
  if (op == "Minimum" && IsScalar(bound, 6) && relu != nullptr) {
    return e.Op("Relu6", relu->getOperand(0));
  }
  return e.Op(op, {x, bound});
}

Value TotalOrder(Emitter& e, Value x) { return e.Widened("_HloTotalOrder", x, {}, DType::kInt64); }

std::span<const Recipe> ComparisonRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
