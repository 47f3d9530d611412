#include "compiler/ir/attributes.h"

#include "compiler/dialects/tf_type.h"
#include "compiler/ir/types.h"
#include "mlir/IR/Builders.h"

namespace tenon::compiler {
namespace {

using Decoded = std::optional<AttributeValue>;

int64_t IntegerOf(mlir::IntegerAttr integer) {
  const llvm::APInt value = integer.getValue();
  const bool is_unsigned = integer.getType().isUnsignedInteger() || value.getBitWidth() == 1;
  return (is_unsigned ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getSExtValue();
}

// Numbers may be spelled as integers where floats or bools are wanted.
Decoded DecodeScalar(mlir::Attribute attribute, const AttributeValue& wanted) {
  if (const auto integer = llvm::dyn_cast<mlir::IntegerAttr>(attribute)) {
    const int64_t value = IntegerOf(integer);
    if (std::holds_alternative<float>(wanted) ||
        std::holds_alternative<std::vector<float>>(wanted)) {
      return static_cast<float>(value);
    }
    const bool is_bool = llvm::isa<mlir::BoolAttr>(attribute) &&
                         !std::holds_alternative<std::vector<int64_t>>(wanted);
    if (is_bool || std::holds_alternative<bool>(wanted)) return value != 0;
    return value;
  }
  if (llvm::isa<mlir::UnitAttr>(attribute)) return true;
  if (const auto real = llvm::dyn_cast<mlir::FloatAttr>(attribute)) {
    return static_cast<float>(real.getValueAsDouble());
  }
  if (const auto text = llvm::dyn_cast<mlir::StringAttr>(attribute)) return text.str();
  if (const auto type = llvm::dyn_cast<mlir::TypeAttr>(attribute)) {
    if (const DType dtype = DTypeOf(type.getValue()); dtype != DType::kInvalid) return dtype;
  }
  if (llvm::isa<tf_type::ShapeAttr>(attribute)) return DecodeShape(attribute);
  return std::nullopt;
}

template <typename T>
Decoded DecodeListOf(llvm::ArrayRef<mlir::Attribute> items, const AttributeValue& wanted) {
  std::vector<T> list;
  for (mlir::Attribute item : items) {
    const Decoded value = DecodeScalar(item, wanted);
    if (!value || !std::holds_alternative<T>(*value)) return std::nullopt;
    list.push_back(std::get<T>(*value));
  }
  return list;
}

Decoded DecodeList(llvm::ArrayRef<mlir::Attribute> items, const AttributeValue& wanted) {
  for (const auto decode : {DecodeListOf<int64_t>, DecodeListOf<float>, DecodeListOf<std::string>,
                            DecodeListOf<DType>, DecodeListOf<PartialShape>}) {
    if (Decoded list = decode(items, wanted)) return list;
  }
  return std::nullopt;
}

Decoded Decode(mlir::Attribute attribute, const AttributeValue& wanted, FunctionResolver resolve) {
  // A splat can claim any length, even one that overflows.
  constexpr uint64_t kMaxListLength = 1 << 20;
  if (const auto symbol = llvm::dyn_cast<mlir::FlatSymbolRefAttr>(attribute)) {
    return resolve(symbol);
  }
  if (const auto list = llvm::dyn_cast<mlir::ArrayAttr>(attribute)) {
    return DecodeList(list.getValue(), wanted);
  }
  if (const auto list = llvm::dyn_cast<mlir::DenseI32ArrayAttr>(attribute)) {
    return std::vector<int64_t>(list.asArrayRef().begin(), list.asArrayRef().end());
  }
  if (const auto list = llvm::dyn_cast<mlir::DenseI64ArrayAttr>(attribute)) {
    return list.asArrayRef().vec();
  }
  if (const auto list = llvm::dyn_cast<mlir::DenseElementsAttr>(attribute);
      list && static_cast<uint64_t>(list.size()) <= kMaxListLength) {
    return DecodeList(llvm::to_vector(list.getValues<mlir::Attribute>()), wanted);
  }
  return DecodeScalar(attribute, wanted);
}

struct Encoder {
  mlir::Attribute operator()(bool value) { return builder.getBoolAttr(value); }
  mlir::Attribute operator()(int64_t value) { return builder.getI64IntegerAttr(value); }
  mlir::Attribute operator()(float value) { return builder.getF32FloatAttr(value); }
  mlir::Attribute operator()(const std::string& value) { return builder.getStringAttr(value); }
  mlir::Attribute operator()(DType value) {
    return mlir::TypeAttr::get(ElementTypeOf(builder.getContext(), value));
  }
  mlir::Attribute operator()(const PartialShape& value) {
    return EncodeShape(builder.getContext(), value);
  }
  mlir::Attribute operator()(FunctionId) { return nullptr; }
  template <typename T>
  mlir::Attribute operator()(const std::vector<T>& list) {
    llvm::SmallVector<mlir::Attribute> items;
    for (const T& item : list) items.push_back((*this)(item));
    return builder.getArrayAttr(items);
  }

  mlir::Builder builder;
};

}  // namespace

absl::StatusOr<Attributes> DecodeAttributes(const OpDef& def, mlir::DictionaryAttr attributes,
                                            FunctionResolver resolve) {
  Attributes decoded;
  for (const AttributeDef& declared : def.attributes()) {
    const mlir::Attribute attribute = attributes ? attributes.get(declared.name) : nullptr;
    if (!attribute) continue;
    Decoded value = Decode(attribute, declared.default_value, resolve);
    if (!value) return InvalidArgument("attribute ", declared.name, " is of the wrong kind");
    decoded.push_back({declared.name, *std::move(value)});
  }
  return decoded;
}

mlir::DictionaryAttr EncodeAttributes(mlir::MLIRContext* context, const Attributes& attributes) {
  mlir::NamedAttrList encoded;
  for (const auto& [name, value] : attributes) {
    if (const mlir::Attribute attribute = std::visit(Encoder{mlir::Builder(context)}, value)) {
      encoded.set(name, attribute);
    }
  }
  return encoded.getDictionary(context);
}

PartialShape DecodeShape(mlir::Attribute shape) {
  const auto attribute = llvm::dyn_cast_if_present<tf_type::ShapeAttr>(shape);
  if (!attribute || !attribute.getRanked()) return std::nullopt;
  return WithoutNames(Shape(attribute.getSizes().begin(), attribute.getSizes().end()));
}

mlir::Attribute EncodeShape(mlir::MLIRContext* context, const PartialShape& shape) {
  const mlir::TensorType type = TensorTypeOf(context, DType::kBool, shape);
  return tf_type::ShapeAttr::get(context, shape ? type.getShape() : llvm::ArrayRef<int64_t>(),
                                 shape.has_value());
}

}  // namespace tenon::compiler
