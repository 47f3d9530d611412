// TensorFlow's graph optimizers combine ops into ones that only its own kernels have. Taken apart
// again, they meet our optimizer like any others.
#include "compiler/import/import.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/ops.h"
#include "mlir/IR/TypeUtilities.h"

namespace tenon::compiler {
namespace {

class Expansion {
 public:
  explicit Expansion(mlir::Operation* op)
      : op_(op),
        builder_(op),
        type_(mlir::UnrankedTensorType::get(mlir::getElementTypeOrSelf(op->getResult(0)))) {}

  // Each of these gives null, and builds nothing, for a form that it does not know.

  // (image, [size], paddings, filter)
  mlir::Value PadAndConvolve(bool resizes) {
    if (op_->getNumOperands() != (resizes ? 4 : 3)) return nullptr;
    const mlir::OperandRange rest = op_->getOperands().drop_front();
    mlir::Value image = op_->getOperand(0);
    if (resizes) {
      const mlir::Attribute aligns = op_->getAttr("resize_align_corners");
      const auto floats = mlir::UnrankedTensorType::get(builder_.getF32Type());
      mlir::Operation* resize = builder_.Create("ResizeBilinear", {image, rest[0]}, floats);
      if (aligns) resize->setAttr("align_corners", aligns);
      image = Converted(resize->getResult(0));
    }
    return Step("Conv2D", {Step("MirrorPad", {image, rest[rest.size() - 2]}), rest.back()});
  }

  // Its hints about zeros change no answer.
  mlir::Value SparseMatMul() {
    if (op_->getNumOperands() != 2) return nullptr;
    return Step("MatMul", {Converted(op_->getOperand(0)), Converted(op_->getOperand(1))});
  }

  // (input, weights, bias, [addend or slopes]), and then the steps that `fused_ops` names.
  mlir::Value Layer(std::string_view product) {
    const auto names = op_->getAttrOfType<mlir::ArrayAttr>("fused_ops");
    if (!names || !llvm::all_of(names, llvm::IsaPred<mlir::StringAttr>)) return nullptr;
    const auto steps = llvm::to_vector(names.getAsValueRange<mlir::StringAttr>());
    const auto takes_operand = [](llvm::StringRef step) {
      return step == "BiasAdd" || step == "Add";
    };
    const auto is_known = [&](llvm::StringRef step) {
      return takes_operand(step) ||
             llvm::is_contained({"Relu", "Relu6", "Elu", "LeakyRelu", "Tanh", "Sigmoid"}, step);
    };
    if (!llvm::all_of(steps, is_known) ||
        op_->getNumOperands() != 2 + llvm::count_if(steps, takes_operand)) {
      return nullptr;
    }
    if (const mlir::Attribute slope = op_->getAttr("leakyrelu_alpha")) op_->setAttr("alpha", slope);
    mlir::Value value = Step(product, op_->getOperands().take_front(2));
    unsigned next = 2;
    for (const llvm::StringRef step : steps) {
      value =
          takes_operand(step) ? Step(step, {value, op_->getOperand(next++)}) : Step(step, value);
    }
    return value;
  }

 private:
  // It gets all the attributes, and reads those that are its own.
  mlir::Value Step(std::string_view name, mlir::ValueRange operands) {
    return builder_.Create(name, operands, type_, op_->getAttrs())->getResult(0);
  }

  mlir::Value Converted(mlir::Value value) {
    return DTypeOf(value) == DTypeOf(type_) ? value : Step("Cast", value);
  }

  mlir::Operation* const op_;
  Builder builder_;
  const mlir::Type type_;
};

mlir::Value Expand(mlir::Operation* op) {
  if (op->getNumResults() != 1 || !kFloatTypes.contains(DTypeOf(op->getResult(0)))) return nullptr;
  if (Is(op, "FusedPadConv2D")) return Expansion(op).PadAndConvolve(/*resizes=*/false);
  if (Is(op, "FusedResizeAndPadConv2D")) return Expansion(op).PadAndConvolve(/*resizes=*/true);
  if (Is(op, "SparseMatMul")) return Expansion(op).SparseMatMul();
  if (Is(op, "_FusedMatMul")) return Expansion(op).Layer("MatMul");
  if (Is(op, "_FusedConv2D")) return Expansion(op).Layer("Conv2D");
  if (Is(op, "_FusedDepthwiseConv2dNative")) return Expansion(op).Layer("DepthwiseConv2dNative");
  return nullptr;
}

}  // namespace

void ExpandCombinedOps(mlir::ModuleOp module) {
  module.walk([](mlir::Operation* op) {
    mlir::Value value = Expand(op);
    if (!value) return;
    value.setType(op->getResult(0).getType());
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  });
}

}  // namespace tenon::compiler
