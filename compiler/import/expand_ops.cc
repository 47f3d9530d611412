// Replaces the ops that have no kernel of their own by ops that do.
#include "compiler/import/import.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/rewriter.h"
#include "mlir/IR/TypeUtilities.h"

namespace tenon::compiler {
namespace {

// TensorFlow's graph optimizers combine ops into ones that only its own kernels have. Taken apart
// again, they meet our optimizer like any others.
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

void TakeApart(mlir::Operation* op) {
  mlir::Value value = Expand(op);
  if (!value) return;
  value.setType(op->getResult(0).getType());
  op->getResult(0).replaceAllUsesWith(value);
  op->erase();
}

void FillHugeSplat(mlir::Operation* op) {
  constexpr int64_t kMaxSplatElements = int64_t{1} << 24;
  auto splat = op->getAttrOfType<mlir::SplatElementsAttr>("value");
  const bool is_constant =
      Is(op, "Const") || op->getName().getStringRef().starts_with("tfl.pseudo_");
  if (!is_constant || !splat || op->getNumResults() != 1) return;
  if (!llvm::isa<mlir::RankedTensorType>(splat.getType())) return;  // A vector is refused later.
  const Shape shape = *ShapeOf(splat.getType());
  const auto text = llvm::dyn_cast<mlir::DenseStringElementsAttr>(splat);
  const llvm::ArrayRef<llvm::StringRef> strings =
      text ? text.getRawStringData() : llvm::ArrayRef<llvm::StringRef>();
  const int64_t weight = strings.empty() ? 1 : 1 + std::ssize(strings.front());
  if (!shape.IsValid() || shape.num_elements() <= std::max<int64_t>(kMaxSplatElements / weight, 1))
    return;
  Rewriter rewriter(op);
  const mlir::Value sizes = rewriter.IntVector(Ints(shape.begin(), shape.end()), DType::kInt64);
  const auto scalar = mlir::RankedTensorType::get({}, splat.getElementType());
  const mlir::Value value = rewriter.Constant(text ? mlir::DenseElementsAttr::get(scalar, strings)
                                                   : splat.resizeSplat(scalar));
  rewriter.Replace(op, rewriter.Build("Fill", {sizes, value}, {}, DTypeOf(value)));
}

// A branch of a gradient's conditional returns one where only the other branch has a value.
void ReplaceFakeParam(mlir::Operation* op) {
  if (!Is(op, "FakeParam") || op->getNumResults() != 1) return;
  const mlir::Type type = op->getResult(0).getType();
  Builder builder(op);
  if (DTypeOf(type) == DType::kVariant) {
    op->replaceAllUsesWith(builder.Create("OptionalNone", {}, type));
  } else {
    const mlir::Attribute declared = op->getAttr("shape");
    llvm::SmallVector<int32_t> sizes;
    for (const int64_t size : (declared ? DecodeShape(declared) : std::nullopt).value_or(Shape{})) {
      sizes.push_back(static_cast<int32_t>(std::clamp<int64_t>(size, 0, INT32_MAX)));
    }
    op->replaceAllUsesWith(builder.Create("Empty",
                                          builder.Constant(builder.getI32TensorAttr(sizes)), type,
                                          builder.getNamedAttr("init", builder.getBoolAttr(true))));
  }
  op->erase();
}

}  // namespace

void ExpandOps(mlir::ModuleOp module) {
  module.walk(TakeApart);
  module.walk(ReplaceFakeParam);
}

void FillHugeSplats(mlir::ModuleOp module) { module.walk(FillHugeSplat); }

}  // namespace tenon::compiler
