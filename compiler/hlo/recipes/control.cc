// Control flow, assertions, and the ops that mean nothing on one device.
#include "compiler/hlo/recipes/lowering.h"

namespace tenon::compiler::hlo {
namespace {

// CheckStructure checks the regions of the tf op.
Values WithRegions(Lowering& e, llvm::StringRef name) {
  mlir::Operation* op = e.op();
  return e.Recreate(op, name, op->getOperands(), op->getResultTypes())->getResults();
}

Values While(Lowering& e) { return WithRegions(e, "tf.WhileRegion"); }
Values If(Lowering& e) { return WithRegions(e, "tf.IfRegion"); }

// Puts the ops of `body` in the op's place.
Values Inline(Lowering& e, mlir::Block& body, const Values& arguments) {
  if (!Is(&body.back(), "Yield") ||
      DTypesOf(body.getArgumentTypes()) != DTypesOf(mlir::ValueRange(arguments).getTypes())) {
    return e.Fail("its region must take ", arguments.size(), " operands, and end with a return");
  }
  for (auto [argument, value] : llvm::zip(body.getArguments(), arguments)) {
    argument.replaceAllUsesWith(value);
  }
  return HoistBody(body, e.op());
}

// This cannot wait for the optimizer: JAX's branches for other platforms hold what Tenon lacks.
Values Case(Lowering& e) {
  const std::optional<int64_t> index = ConstantInt(e[0]);
  const int64_t last = int64_t{e.op()->getNumRegions()} - 1;
  if (!index || last < 0) return WithRegions(e, "tf.CaseRegion");
  return Inline(e, e.body(static_cast<int>(*index < 0 || *index > last ? last : *index)), {});
}

Values Assuming(Lowering& e) { return Inline(e, e.body(), {}); }
Values Fusion(Lowering& e) { return Inline(e, e.body(), e.operands()); }

Values Nothing(Lowering& /*e*/) { return {}; }
Values Forward(Lowering& e) { return e.operands(); }
Values Zero(Lowering& e) { return {e.Scalar(0, e.dtype())}; }

Values ShapeAssertion(Lowering& e) {
  Values operands = e.operands();
  if (operands.empty()) return e.Fail("it needs a condition");
  for (Value& value : llvm::drop_begin(operands)) value = e.Indices(value);
  if (UniformValue(operands[0]) == 1) return {};
  return e.Ops("_HloAssert", operands, {{"message", e.Text("error_message")}}, {});
}

constexpr Recipe kRecipes[] = {
    {"add_dependency", Forward, kAny, "", 0, kAny},
    {"case", Case, 1, "", kAny, kAny},
    {"custom_call @LayoutConstraint", Forward},
    {"custom_call @Sharding", Forward},
    {"custom_call @annotate_device_placement", Forward},
    {"custom_call @shape_assertion", ShapeAssertion, kAny, "", 0, 0},
    {"custom_call @xla.sdy.FuncResultSharding", Forward},
    {"domain", Forward, kAny, "", 0, kAny},
    {"fusion", Fusion, kAny, "", 1, kAny},
    {"if", If, 1, "", 2, kAny},
    {"optimization_barrier", Forward, kAny, "", 0, kAny},
    {"partition_id", Zero, 0},
    {"replica_id", Zero, 0},
    {"sdy.reshard", Forward},
    {"sdy.sharding_constraint", Forward},
    {"sdy.sharding_group", Nothing, 1, "", 0, 0},
    {"shape.assuming", Assuming, 1, "", 1, kAny},
    {"tf.XlaClusterOutput", Forward},
    {"tf.XlaOptimizationBarrier", Forward, kAny, "", 0, kAny},
    {"tf.XlaRemoveDynamicDimensionSize", Forward, 1, "dimension"},
    {"tf.XlaReplicaId", Zero, 0},
    {"tf.XlaSetBound", Forward, 1, "bound"},
    {"tf.XlaSharding", Forward},
    {"while", While, kAny, "", 2, kAny},
};

}  // namespace

std::span<const Recipe> ControlRecipes() { return kRecipes; }

}  // namespace tenon::compiler::hlo
