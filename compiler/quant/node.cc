#include "compiler/quant/node.h"

namespace tenon::compiler::quant {

Node::Node(const TypedOp& typed)
    : Rewriter(typed.op), AttributeReader(typed.op, &attribute_status_), op_(typed.op) {
  for (const auto [operand, type] : llvm::zip(op_->getOperands(), typed.operand_types)) {
    operands_.push_back(llvm::isa<mlir::NoneType>(type) ? nullptr : operand);
    operand_quantizations_.push_back(Quantization::Of(type));
  }
  for (mlir::Type type : typed.result_types) {
    result_quantizations_.push_back(Quantization::Of(type));
  }
}

absl::Status Node::Expect(int required, int most) const {
  if (num_operands() < required || num_operands() > most) {
    return InvalidArgument("cannot have ", num_operands(), " operands");
  }
  if (num_results() != 1) return InvalidArgument("cannot have ", num_results(), " results");
  for (int i = 0; i < required; ++i) {
    if (!operands_[i]) return InvalidArgument("operand ", i, " must have a value");
  }
  return absl::OkStatus();
}

absl::Status Node::ExpectAllOperands() const {
  const auto* absent = llvm::find(operands_, mlir::Value());
  if (absent == operands_.end()) return absl::OkStatus();
  return InvalidArgument("operand ", absent - operands_.begin(), " must have a value");
}

std::optional<Quantization> Node::OperandQuantization(int index) const {
  return index < num_operands() ? operand_quantizations_[index] : std::nullopt;
}

bool Node::SharesOneQuantization() const {
  const Quantization* shared = nullptr;
  const auto agrees = [&](mlir::Value value, const std::optional<Quantization>& quantization) {
    if (!quantization) return !kFloatTypes.contains(DTypeOf(value));
    if (shared == nullptr) shared = &*quantization;
    return !quantization->is_per_axis() && *quantization == *shared;
  };
  return llvm::all_of_zip(op_->getOperands(), operand_quantizations_, agrees) &&
         llvm::all_of_zip(op_->getResults(), result_quantizations_, agrees);
}

void Node::Dequantize(int operand) {
  if (const std::optional<Quantization> from = std::exchange(operand_quantizations_[operand], {})) {
    operands_[operand] = from->Dequantize(operands_[operand], *this);
  }
}

void Node::Express() {
  for (int i = 0; i < num_operands(); ++i) Dequantize(i);
  is_expressed_ = true;
}

std::vector<DType> Node::ResultTypes() const {
  std::vector<DType> dtypes = DTypesOf(op_->getResultTypes());
  for (auto [dtype, quantization] : llvm::zip(dtypes, result_quantizations_)) {
    if (quantization && is_expressed_) dtype = quantization->expressed;
  }
  return dtypes;
}

mlir::Operation* Node::Respell(const llvm::Twine& full_name, mlir::ValueRange operands,
                               const std::vector<DType>& dtypes) {
  llvm::SmallVector<mlir::Type> types;
  for (const auto [type, dtype] : llvm::zip(op_->getResultTypes(), dtypes)) {
    types.push_back(dtype == DTypeOf(type) ? type : TensorTypeOf(context(), dtype, ShapeOf(type)));
  }
  return Recreate(op_, full_name, operands, types);
}

Lowered Single(const absl::StatusOr<mlir::Value>& value) {
  TENON_RETURN_IF_ERROR(value.status());
  return std::optional(Values{*value});
}

mlir::Value MeansOfIntegers(Node& node, mlir::Value x, const Attributes& window) {
  constexpr float kNudge = 1 + 0x1p-21f;  // The pool may divide inexactly.
  const mlir::Value means = node.Build("AvgPool", node.Cast(x, DType::kFloat32), window);
  return node.Build("Mul", {means, node.Number(kNudge, means)});
}

absl::StatusOr<mlir::Value> LowerStoredConstant(Node& node) {
  TENON_RETURN_IF_ERROR(node.Expect(0, 0));
  const DType dtype = node.ResultTypes().front();
  const auto value = node.op()->getAttrOfType<mlir::ElementsAttr>("value");
  if (!value) return InvalidArgument("attribute value is not a tensor");
  const auto integers = llvm::dyn_cast<mlir::DenseIntElementsAttr>(value);
  if (!integers || !node.ResultQuantization(0)) return node.Constant(value);
  // The attribute's own type has no sign, and may be narrower than a byte.
  const mlir::Type element = ElementTypeOf(node.context(), dtype);
  const unsigned bits = element.getIntOrFloatBitWidth();
  const mlir::Type given = integers.getElementType();
  if (!given.isInteger() || given.getIntOrFloatBitWidth() > bits) return node.Constant(value);
  if (given.isInteger(bits)) {
    return node.Constant(mlir::DenseElementsAttr(integers).bitcast(element));
  }
  return node.Constant(integers.mapValues(element, [&](const llvm::APInt& integer) {
    return kSignedTypes.contains(dtype) ? integer.sext(bits) : integer.zext(bits);
  }));
}

}  // namespace tenon::compiler::quant
