#include "compiler/lower/costs.h"

#include "compiler/ir/ops.h"
#include "compiler/ir/types.h"

namespace tenon::compiler {
namespace {

// A guess for a sequence's length and for a loop's trips.
constexpr int64_t kTypicalLength = 64;
constexpr double kLongNanos = OpEnvironment::kNanosPerReport;

Shape Guess(const PartialShape& known) {
  Shape shape = known.value_or(Shape{});
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!IsKnown(shape[axis])) shape[axis] = axis == 0 ? 1 : kTypicalLength;
  }
  return shape;
}

double BytesOf(mlir::Value value) {
  double bytes = static_cast<double>(SizeOf(DTypeOf(value)));
  for (int64_t size : Guess(ShapeOf(value))) bytes *= static_cast<double>(size);
  return bytes;
}

double FlopsOf(mlir::Operation* op) {
  const absl::StatusOr<std::unique_ptr<BoundOp>> bound = Bind(op);
  if (!bound.ok()) return 0;
  std::vector<StaticOperand> operands;
  for (mlir::Value operand : op->getOperands()) {
    PartialShape& shape = operands.emplace_back(StaticOperandOf(operand)).shape;
    if (shape) shape = Guess(shape);
  }
  const absl::StatusOr<Inference> inference = InferShapes(**bound, operands);
  return inference.ok() ? std::max(0.0, inference->flops) : 0;
}

// An op that states no arithmetic is taken to read no more than it writes, or a lookup would cost
// as much as its table.
double CostOfKernel(mlir::Operation* op) {
  const double flops = FlopsOf(op);
  double written = 0;
  for (mlir::Value result : op->getResults()) written += BytesOf(result);
  double read = 0;
  for (mlir::Value operand : op->getOperands()) {
    const bool is_table = flops == 0 && (Is(operand.getDefiningOp(), "Const") ||
                                         (DefOf(op) != nullptr && DefOf(op)->moves_elements()));
    read += is_table ? std::min(BytesOf(operand), written) : BytesOf(operand);
  }
  return EstimateNanos(flops, read + written);
}

}  // namespace

double Costs::Of(mlir::Operation* op, int depth) {
  constexpr int kMaxDepth = 64;
  if (Is(op, "Const") || (DefOf(op) != nullptr && DefOf(op)->reads_only_shapes())) return 0;
  double dearest = 0;
  for (mlir::Attribute name : FunctionsNamedBy(op)) {
    FuncOp callee = Lookup(symbols_, name);
    if (!callee || callee.isExternal() || depth > kMaxDepth) return kLongNanos;
    if (functions_.try_emplace(callee, kLongNanos).second) {
      double total = 0;
      for (mlir::Operation& inner : callee.front().without_terminator()) {
        total += Of(&inner, depth + 1);
      }
      functions_[callee] = total;
    }
    dearest = std::max(dearest, functions_[callee]);
  }
  if (Is(op, "While") || op->hasAttr("body_fn")) {
    return std::max(kLongNanos, kTypicalLength * dearest);
  }
  if (DefOf(op) != nullptr && DefOf(op)->kind() == OpKind::kAsync) return kLongNanos + dearest;
  return dearest > 0 ? dearest : CostOfKernel(op);
}

}  // namespace tenon::compiler
