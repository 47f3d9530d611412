#include "compiler/quant/node.h"

namespace tenon::compiler::quant {
namespace {

std::optional<int64_t> IntegerOf(mlir::Attribute attribute) {
  const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(attribute);
  if (!integer) return std::nullopt;
  const llvm::APInt value = integer.getValue();
  return value.getBitWidth() == 1 ? value.getZExtValue() : value.trySExtValue();
}

}  // namespace

Node::Node(const TypedOp& typed) : Rewriter(typed.op), op_(typed.op) {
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

void Node::Refuse(llvm::StringRef name, const char* kind) {
  attribute_status_.Update(op_->hasAttr(name)
                               ? InvalidArgument("attribute ", name.str(), " is not ", kind)
                               : InvalidArgument("attribute ", name.str(), " is missing"));
}

int64_t Node::Int(llvm::StringRef name, std::optional<int64_t> absent) {
  const mlir::Attribute attribute = op_->getAttr(name);
  const std::optional<int64_t> value = attribute ? IntegerOf(attribute) : absent;
  if (!value) Refuse(name, "an integer");
  return value.value_or(1);
}

float Node::Float(llvm::StringRef name, std::optional<float> absent) {
  if (const auto real = op_->getAttrOfType<mlir::FloatAttr>(name)) {
    return static_cast<float>(real.getValueAsDouble());
  }
  if (op_->hasAttr(name) || !absent) Refuse(name, "a float");
  return absent.value_or(1);
}

std::string Node::Text(llvm::StringRef name, const char* absent) {
  if (const auto text = op_->getAttrOfType<mlir::StringAttr>(name)) return text.str();
  if (op_->hasAttr(name) || absent == nullptr) Refuse(name, "a string");
  return absent == nullptr ? "" : absent;
}

std::vector<int64_t> Node::IntList(llvm::StringRef name) {
  const auto list = op_->getAttrOfType<mlir::ArrayAttr>(name);
  if (!list ||
      !llvm::all_of(list, [](mlir::Attribute item) { return IntegerOf(item).has_value(); })) {
    if (op_->hasAttr(name)) Refuse(name, "a list of integers");
    return {};
  }
  std::vector<int64_t> values;
  for (mlir::Attribute item : list) values.push_back(IntegerOf(item).value_or(0));
  return values;
}

mlir::Value Node::Number(float value, mlir::Value like) {
  const mlir::Value number = Constant(Tensor::Scalar(value));
  return DTypeOf(like) == DType::kFloat32 ? number : Build("Cast", number, {}, DTypeOf(like));
}

mlir::Value Node::Transpose(mlir::Value value, const Ints& axes) {
  return llvm::is_sorted(axes) ? value : Build("Transpose", {value, IntVector(axes)});
}

mlir::Operation* Node::Recreate(llvm::StringRef name, mlir::ValueRange operands,
                                const std::vector<DType>& dtypes) {
  mlir::OperationState state(op_->getLoc(), name);
  state.addOperands(operands);
  state.addAttributes(op_->getAttrDictionary().getValue());
  for (const auto [type, dtype] : llvm::zip(op_->getResultTypes(), dtypes)) {
    state.addTypes(dtype == DTypeOf(type) ? type : TensorTypeOf(context(), dtype, ShapeOf(type)));
  }
  for (mlir::Region& region : op_->getRegions()) state.addRegion()->takeBody(region);
  return mlir::OpBuilder(op_).create(state);
}

Lowered Single(const absl::StatusOr<mlir::Value>& value) {
  TENON_RETURN_IF_ERROR(value.status());
  return std::optional(Values{*value});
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
  if (given.isInteger(bits))
    return node.Constant(mlir::DenseElementsAttr(integers).bitcast(element));
  return node.Constant(integers.mapValues(element, [&](const llvm::APInt& integer) {
    return kSignedTypes.contains(dtype) ? integer.sext(bits) : integer.zext(bits);
  }));
}

}  // namespace tenon::compiler::quant
