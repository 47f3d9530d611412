// Runs ops on constants now, with their real kernels. An op that fails stays, to fail if it is ever
// reached.
#include "compiler/passes/simplify/simplify.h"
#include "compiler/quant/quant.h"

namespace tenon::compiler {
namespace {

// A result may be as large as this, or a few times its operands.
constexpr double kFreeBytes = 4 << 20;
constexpr double kMaxGrowth = 4;
constexpr double kMaxFlops = 1e10;

double BytesOf(DType dtype, const Shape& shape) {
  double bytes = static_cast<double>(SizeOf(dtype));
  for (int64_t size : shape) bytes *= static_cast<double>(std::max<int64_t>(size, 1));
  return bytes;
}

bool LooksAffordable(mlir::Operation* op, double limit) {
  const absl::StatusOr<Inference> inference = InferShapesOf(op);
  if (!inference.ok()) return false;
  for (const auto [result, shape] : llvm::zip(op->getResults(), inference->shapes)) {
    if (shape) limit -= BytesOf(DTypeOf(result), *shape);
  }
  return limit >= 0 && inference->flops <= kMaxFlops;
}

}  // namespace

bool FoldConstants(mlir::Operation* op, Rewriter& rewriter) {
  const auto is_data = [](mlir::Type type) { return kDataTypes.contains(DTypeOf(type)); };
  if (!llvm::all_of(op->getOperands(), IsConstant) || EffectsOf(op) != Effects::kNone ||
      op->getNumRegions() > 0 || DefOf(op) == nullptr ||
      !llvm::all_of(op->getResultTypes(), is_data) || quant::WidensWeights(op)) {
    return false;
  }
  std::vector<Tensor> inputs;
  double operand_bytes = 0;
  for (mlir::Value operand : op->getOperands()) {
    inputs.push_back(StaticOperandOf(operand).value);
    if (inputs.back().dtype() == DType::kInvalid) return false;
    operand_bytes += static_cast<double>(inputs.back().num_bytes());
  }
  double limit = std::max(kFreeBytes, kMaxGrowth * operand_bytes);
  if (!LooksAffordable(op, limit)) return false;
  const absl::StatusOr<std::vector<Tensor>> outputs = Evaluate(op, inputs);
  if (!outputs.ok()) return false;
  for (const Tensor& output : *outputs) limit -= static_cast<double>(output.num_bytes());
  if (limit < 0) return false;
  llvm::SmallVector<mlir::Value> constants;
  for (const Tensor& output : *outputs) constants.push_back(rewriter.Constant(output));
  return rewriter.Replace(op, constants);
}

}  // namespace tenon::compiler
