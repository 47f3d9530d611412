#include "compiler/hlo/recipes/computation.h"

#include "compiler/hlo/structure.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "mlir/IR/IRMapping.h"

namespace tenon::compiler::hlo {
namespace {

bool ActsOnElements(mlir::Operation* op) {
  if (op->getNumRegions() > 0 || op->getNumResults() != 1 || !HasSupportedTypes(op)) return false;
  if (Is(op, "Bitcast") && op->getNumOperands() == 1) {
    return SizeOf(DTypeOf(op->getOperand(0))) == SizeOf(DTypeOf(op->getResult(0)));
  }
  return IsElementwise(op) ||
         IsAnyOf(op, {"Atan2",    "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Ceil",
                      "Complex",  "ComplexAbs", "Cos",       "Equal",      "Expm1",
                      "Floor",    "FloorDiv",   "FloorMod",  "Identity",   "Imag",
                      "Invert",   "IsFinite",   "IsInf",     "IsNan",      "Mod",
                      "NotEqual", "Real",       "Rint",      "Sign",       "Sin"});
}

// The values of the body that depend on its arguments.
llvm::DenseSet<Value> VaryingValues(mlir::Block& body) {
  llvm::DenseSet<Value> varying(body.args_begin(), body.args_end());
  for (mlir::Operation& op : OpsBeforeYield(body)) {
    if (llvm::any_of(InputsOf(&op), [&](Value input) { return varying.contains(input); })) {
      varying.insert_range(op.getResults());
    }
  }
  return varying;
}

// The ops that make `reshaped` get the types that their new operands imply.
Values Copy(Emitter& e, mlir::Block& body, const Values& arguments, mlir::ValueRange wanted,
            const llvm::DenseSet<Value>& reshaped) {
  mlir::IRMapping copies;
  copies.map(body.getArguments(), arguments);
  const auto copy_of = [&](Value value) { return copies.lookupOrDefault(value); };
  for (mlir::Operation& op : OpsBeforeYield(body)) {
    if (op.getNumResults() > 0 && reshaped.contains(op.getResult(0))) {
      const Values operands = llvm::map_to_vector<4>(op.getOperands(), copy_of);
      copies.map(op.getResults(), e.Rebuild(&op, operands)->getResults());
    } else {
      e.clone(op, copies);
    }
  }
  return llvm::map_to_vector<4>(wanted, copy_of);
}

Values ApplyOneByOne(Emitter& e, mlir::Block& body, const Values& arguments,
                     mlir::ValueRange wanted) {
  const Value count = e.Count(arguments[0]);
  const Value one = e.Vector({1});
  const Values flat = llvm::map_to_vector<4>(arguments, [&](Value x) { return e.Flatten(x); });
  Values results;
  for (const Value value : wanted) {
    results.push_back(
        e.Op("Fill", {e.Flatten(count), e.Scalar(0, DTypeOf(value))}, {}, DTypeOf(value)));
  }
  results = e.Repeat(count, results, [&](Value index, const Values& so_far) {
    const Values scalars = llvm::map_to_vector<4>(flat, [&](Value x) { return e.Take(x, index); });
    Values next = Copy(e, body, scalars, wanted, {});
    for (auto [value, all] : llvm::zip(next, so_far)) {
      value = e.Op("_HloDynamicUpdateSlice", {all, e.Reshape(value, one), e.Reshape(index, one)});
    }
    return next;
  });
  for (Value& result : results) result = e.Reshape(result, e.Sizes(arguments[0]));
  return results;
}

void AppendFormula(mlir::Block& body, Value value, std::string& text) {
  constexpr size_t kMaxLength = 300;
  if (text.size() > kMaxLength) return;
  value = Underlying(value);
  if (value.getParentBlock() != &body) {
    text += '?';
  } else if (const auto argument = llvm::dyn_cast<mlir::BlockArgument>(value)) {
    text += std::to_string(argument.getArgNumber());
  } else {
    text += Cat(OpName(value.getDefiningOp()), '(');
    for (const Value operand : value.getDefiningOp()->getOperands()) {
      if (text.back() != '(') text += ',';
      AppendFormula(body, operand, text);
    }
    text += ')';
  }
}

}  // namespace

bool CheckComputation(Emitter& e, mlir::Block& body, const std::vector<DType>& takes,
                      const std::vector<DType>& gives) {
  const auto expect = [&](const char* verb, mlir::ValueRange values,
                          const std::vector<DType>& want) {
    if (DTypesOf(values.getTypes()) == want &&
        llvm::all_of(values, [](Value value) { return RankOf(value) <= 0; })) {
      return;
    }
    std::string list;
    for (const DType dtype : want) list += Cat(list.empty() ? "" : ", ", dtype);
    e.Fail("its computation must ", verb, " the scalars (", list, ")");
  };
  if (!Is(&body.back(), "Yield")) e.Fail("its computation does not end with a return");
  expect("take", body.getArguments(), takes);
  expect("give", body.back().getOperands(), gives);
  return e.status().ok();
}

Values Apply(Emitter& e, mlir::Block& body, const Values& arguments, mlir::ValueRange wanted) {
  const llvm::DenseSet<Value> varying = VaryingValues(body);
  const auto can_be_widened = [&](mlir::Operation& op) {
    const bool varies = op.getNumResults() > 0 && varying.contains(op.getResult(0));
    return varies ? ActsOnElements(&op) : EffectsOf(&op) == Effects::kNone;
  };
  if (RankOf(arguments[0]) == 0) return Copy(e, body, arguments, wanted, {});
  if (!llvm::all_of(OpsBeforeYield(body), can_be_widened)) {
    return ApplyOneByOne(e, body, arguments, wanted);
  }
  Values results = Copy(e, body, arguments, wanted, varying);
  for (auto [result, original] : llvm::zip(results, wanted)) {
    if (!varying.contains(original)) result = e.Broadcast(result, e.Sizes(arguments[0]));
  }
  return results;
}

mlir::Operation* SoundProducer(Value value, std::string_view name, unsigned operands) {
  mlir::Operation* op = Producer(value, name);
  const bool is_sound = op != nullptr && op->getNumOperands() == operands &&
                        HasSupportedTypes(op) && DTypeOf(op->getOperand(0)) == DTypeOf(value);
  return is_sound ? op : nullptr;
}

bool IsShort(mlir::Block& body) {
  constexpr int64_t kMaxOps = 1000;
  int64_t ops = 0;
  body.walk([&](mlir::Operation*) { ++ops; });
  return ops <= kMaxOps;
}

Value Underlying(Value value) {
  while (mlir::Operation* op = SoundProducer(value, "Identity")) value = op->getOperand(0);
  return value;
}

std::string Formula(mlir::Block& body, int result) {
  std::string text;
  AppendFormula(body, body.back().getOperand(result), text);
  return text;
}

std::string_view CombinerOf(mlir::Block& body) {
  if (body.back().getNumOperands() != 1) return "";
  const std::string formula = Formula(body);
  for (const std::string_view name :
       {"Add", "AddV2", "LogicalAnd", "LogicalOr", "Maximum", "Minimum", "Mul"}) {
    if (formula == Cat(name, "(0,1)") || formula == Cat(name, "(1,0)")) {
      return name == "Add" ? "AddV2" : name;
    }
  }
  return "";
}

}  // namespace tenon::compiler::hlo
