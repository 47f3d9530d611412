#include "compiler/ir/ops.h"

#include "compiler/dialects/tf.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/budget.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/regions.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/SetVector.h"
#include "runtime/resource_table.h"

namespace tenon::compiler {
namespace {

// Ops are bound here only to be checked or folded, so the resources they declare are of no use.
absl::StatusOr<std::unique_ptr<BoundOp>> BindAlone(const OpDef& def, const Attributes& attributes,
                                                   std::vector<DType> input_types,
                                                   std::vector<DType> output_types) {
  ResourceTable resources;
  return def.Bind(attributes, std::move(input_types), std::move(output_types), resources);
}

absl::StatusOr<std::vector<Tensor>> EvaluateAlone(const BoundOp& op,
                                                  std::span<const Tensor> inputs) {
  if (op.def().effects() != Effects::kNone) {
    return FailedPrecondition(op.def().name(), " has effects, so it runs only inside a model");
  }
  const ResourceTable resources;
  // No shape rule tells how much a dynamic op will take, so each gets a budget of its own.
  size_t limit = 64 << 20;
  for (const Tensor& input : inputs) limit += 16 * input.num_bytes();
  const Allocator::Owner own_budget = Allocator::Create(limit);
  OpEnvironment environment(
      op.def().kind() == OpKind::kDynamic ? own_budget.get() : ConstantBudget(), resources);
  return tenon::Evaluate(op, inputs, environment);
}

}  // namespace

std::string_view OpName(mlir::Operation* op) {
  if (op == nullptr) return {};
  llvm::StringRef name = op->getName().getStringRef();
  return name.consume_front("tf.") ? name : llvm::StringRef();
}

mlir::Operation* SoleUser(mlir::Value value) {
  if (!value.hasOneUse()) return nullptr;
  mlir::Operation* user = *value.user_begin();
  return user->getBlock() == value.getParentBlock() ? user : nullptr;
}

const OpDef* FindOp(mlir::MLIRContext* context, std::string_view name) {
  return tf::TfDialect::Of(context).ops().Find(name).get();
}

bool IsElementwise(mlir::Operation* op) {
  return IsAnyOf(op, {"Abs",
                      "Add",
                      "AddV2",
                      "Cast",
                      "Div",
                      "Elu",
                      "Erf",
                      "Erfc",
                      "Exp",
                      "Greater",
                      "GreaterEqual",
                      "LeakyRelu",
                      "Less",
                      "LessEqual",
                      "Log",
                      "Log1p",
                      "LogicalAnd",
                      "LogicalNot",
                      "LogicalOr",
                      "Maximum",
                      "Minimum",
                      "Mul",
                      "Neg",
                      "Pow",
                      "RealDiv",
                      "Reciprocal",
                      "Relu",
                      "Relu6",
                      "Rsqrt",
                      "SelectV2",
                      "Selu",
                      "Sigmoid",
                      "Softplus",
                      "Softsign",
                      "Sqrt",
                      "Square",
                      "SquaredDifference",
                      "Sub",
                      "Tanh"}) ||
         IsAnyOf(op, {"_HloCbrt", "_HloDiv", "_HloLeadingZeros", "_HloPow", "_HloReducePrecision",
                      "_HloRem", "_HloRound", "_HloSaturatingCast", "_HloShiftLeft",
                      "_HloShiftRightArithmetic", "_HloShiftRightLogical", "_HloTotalOrder"});
}

Effects EffectsOf(mlir::Operation* op) {
  if (op->getNumRegions() > 0) {
    // A loop that never ends fails at its deadline, so dropping it would change the answer.
    Effects strongest = Is(op, "WhileRegion") ? Effects::kChecks : Effects::kNone;
    for (mlir::Region& region : op->getRegions()) {
      if (!IsOneBlockEndingWith(region, "tf.Yield")) return Effects::kWrites;  // Not checked yet.
      for (mlir::Operation& inner : OpsBeforeYield(region.front())) {
        strongest = std::max(strongest, EffectsOf(&inner));
      }
    }
    return strongest;
  }
  if (IsAnyOf(op, {"Const", "NoOp"})) return Effects::kNone;
  const OpDef* def = DefOf(op);
  // An asynchronous op may call a function, which may do anything.
  if (def == nullptr || op->getAttrOfType<mlir::SymbolRefAttr>("f")) return Effects::kWrites;
  return def->effects();
}

std::optional<AttributeValue> AttributeOrDefault(mlir::Operation* op, std::string_view name) {
  const OpDef* def = DefOf(op);
  if (def == nullptr) return std::nullopt;
  if (const absl::StatusOr<Attributes> given = DecodeAttributes(*def, op->getAttrDictionary());
      given.ok()) {
    if (const AttributeValue* value = FindAttribute(*given, name)) return *value;
  }
  for (const AttributeDef& attribute : def->attributes()) {
    if (attribute.name == name) return attribute.default_value;
  }
  return std::nullopt;
}

absl::StatusOr<std::unique_ptr<BoundOp>> Bind(mlir::Operation* op) {
  const OpDef* def = DefOf(op);
  if (def == nullptr) return Unimplemented("there is no op ", op->getName().getStringRef().str());
  TENON_ASSIGN_OR_RETURN(const Attributes attributes,
                         DecodeAttributes(*def, op->getAttrDictionary()));
  return BindAlone(*def, attributes, DTypesOf(op->getOperandTypes()),
                   DTypesOf(op->getResultTypes()));
}

StaticOperand StaticOperandOf(mlir::Value value) {
  if (std::optional<Tensor> constant = ConstantOf(value)) {
    return {constant->shape(), *std::move(constant)};
  }
  return {ShapeOf(value)};
}

absl::StatusOr<std::vector<Tensor>> Evaluate(mlir::Operation* op, std::span<const Tensor> inputs) {
  TENON_ASSIGN_OR_RETURN(const std::unique_ptr<BoundOp> bound, Bind(op));
  return EvaluateAlone(*bound, inputs);
}

absl::StatusOr<Tensor> Evaluate(mlir::MLIRContext* context, std::string_view name,
                                const std::vector<Tensor>& inputs, const Attributes& attributes,
                                DType dtype) {
  const OpDef* def = FindOp(context, name);
  if (def == nullptr) return Unimplemented("there is no op tf.", name);
  std::vector<DType> input_types;
  input_types.reserve(inputs.size());
  for (const Tensor& input : inputs) input_types.push_back(input.dtype());
  if (dtype == DType::kInvalid) dtype = input_types.front();
  TENON_ASSIGN_OR_RETURN(const std::unique_ptr<BoundOp> bound,
                         BindAlone(*def, attributes, std::move(input_types), {dtype}));
  TENON_ASSIGN_OR_RETURN(std::vector<Tensor> outputs, EvaluateAlone(*bound, inputs));
  return std::move(outputs.front());
}

int NumBatchedOperands(mlir::Operation* op) {
  const int operands = static_cast<int>(op->getNumOperands());
  const auto sizes = op->getAttrOfType<mlir::DenseI32ArrayAttr>("operandSegmentSizes");
  return sizes && !sizes.empty() ? std::clamp(sizes[0], 0, operands) : operands;
}

llvm::SmallVector<mlir::Value> InputsOf(mlir::Operation* op) {
  llvm::SmallSetVector<mlir::Value, 8> inputs;
  op->walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* inner) {
    for (mlir::Value operand : inner->getOperands()) {
      if (!op->isAncestor(operand.getParentRegion()->getParentOp())) inputs.insert(operand);
    }
  });
  return {inputs.begin(), inputs.end()};
}

}  // namespace tenon::compiler
