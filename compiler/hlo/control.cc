// Control flow, assertions, and the ops that mean nothing on one device.
#include "compiler/hlo/lowering.h"

namespace tenon::compiler::hlo {
namespace {

// CheckStructure checks the regions of the tf op.
Values WithRegions(Lowering& e, llvm::StringRef name) {
  mlir::Operation* op = e.op();
  return e.Recreate(op, name, op->getOperands(), op->getResultTypes())->getResults();
}

Values While(Lowering& e) { return WithRegions(e, "tf.WhileRegion"); }
Values If(Lowering& e) { return WithRegions(e, "tf.IfRegion"); }
Values Case(Lowering& e) { return WithRegions(e, "tf.CaseRegion"); }

Values Assuming(Lowering& e) {
  mlir::Block& body = e.body();
  if (body.getNumArguments() > 0) return e.Fail("its region cannot have arguments");
  return HoistBody(body, e.op());
}

Values Forward(Lowering& e) { return e.operands(); }
Values Zero(Lowering& e) { return {e.Scalar(0, e.dtype())}; }

Values ShapeAssertion(Lowering& e) {
  Values operands = e.operands();
  if (operands.empty()) return e.Fail("it needs a condition");
  for (Value& value : llvm::drop_begin(operands)) value = e.Indices(value);
  if (UniformValue(operands[0]) == 1) return {};
  return e.Ops("_HloAssert", operands, {{"message", e.Text("error_message")}}, {});
}

constexpr int kAny = Recipe::kAny;

constexpr Recipe kRecipes[] = {
    {"add_dependency", Forward, kAny, "", 0, kAny},
    {"case", Case, 1, "", kAny, kAny},
    {"custom_call @LayoutConstraint", Forward},
    {"custom_call @Sharding", Forward},
    {"custom_call @annotate_device_placement", Forward},
    {"custom_call @shape_assertion", ShapeAssertion, kAny, "", 0, 0},
    {"custom_call @xla.sdy.FuncResultSharding", Forward},
    {"if", If, 1, "", 2, kAny},
    {"optimization_barrier", Forward, kAny, "", 0, kAny},
    {"partition_id", Zero, 0},
    {"replica_id", Zero, 0},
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
