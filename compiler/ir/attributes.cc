#include "compiler/ir/attributes.h"

#include "compiler/dialects/tf_type.h"
#include "compiler/ir/types.h"
#include "mlir/IR/Builders.h"
#include "protozero/pbf_reader.hpp"

namespace tenon::compiler {
namespace {

using Decoded = std::optional<AttributeValue>;

int64_t IntegerOf(const llvm::APInt& value, mlir::Type type) {
  const bool is_unsigned = type.isUnsignedInteger() || value.getBitWidth() <= 1;
  return (is_unsigned ? value.zextOrTrunc(64) : value.sextOrTrunc(64)).getSExtValue();
}

int64_t IntegerOf(mlir::IntegerAttr integer) {
  return IntegerOf(integer.getValue(), integer.getType());
}

// False unless the attribute is a short list of integers, or one alone.
bool AppendIntegers(mlir::Attribute attribute, std::vector<int64_t>& list, int depth = 0) {
  constexpr size_t kMaxLength = 4 * Shape::kMaxRank;  // A splat can claim any length.
  if (const auto one = llvm::dyn_cast<mlir::IntegerAttr>(attribute)) {
    list.push_back(IntegerOf(one));
  } else if (const auto wide = llvm::dyn_cast<mlir::DenseI64ArrayAttr>(attribute)) {
    llvm::append_range(list, wide.asArrayRef());
  } else if (const auto narrow = llvm::dyn_cast<mlir::DenseI32ArrayAttr>(attribute)) {
    llvm::append_range(list, narrow.asArrayRef());
  } else if (const auto flags = llvm::dyn_cast<mlir::DenseBoolArrayAttr>(attribute)) {
    llvm::append_range(list, flags.asArrayRef());
  } else if (const auto dense = llvm::dyn_cast<mlir::DenseIntElementsAttr>(attribute)) {
    if (static_cast<size_t>(dense.size()) > kMaxLength) return false;
    for (const llvm::APInt& value : dense) list.push_back(IntegerOf(value, dense.getElementType()));
  } else {
    const auto items = llvm::dyn_cast<mlir::ArrayAttr>(attribute);
    return items && depth < 2 &&
           llvm::all_of(
               items, [&](mlir::Attribute item) { return AppendIntegers(item, list, depth + 1); });
  }
  return list.size() <= kMaxLength;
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

bool Declares(const OpDef* def, std::string_view name) {
  return def != nullptr && llvm::any_of(def->attributes(), [&](const AttributeDef& attribute) {
           return attribute.name == name;
         });
}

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

mlir::Attribute AttributeReader::Find(llvm::StringRef name) const {
  if (const mlir::Attribute own = op_->getAttr(name)) return own;
  for (const llvm::StringRef group : groups_) {
    const auto fields = op_->getAttrOfType<mlir::DictionaryAttr>(group);
    if (fields && fields.contains(name)) return fields.get(name);
  }
  return nullptr;
}

void AttributeReader::Refuse(llvm::StringRef name, std::string_view kind) const {
  if (status_ == nullptr) return;
  status_->Update(Find(name) ? InvalidArgument("attribute ", name.str(), " must be ", kind)
                             : InvalidArgument("attribute ", name.str(), " is missing"));
}

int64_t AttributeReader::Int(llvm::StringRef name, std::optional<int64_t> absent) const {
  const mlir::Attribute attribute = Find(name);
  if (!attribute && absent) return *absent;
  if (llvm::isa_and_present<mlir::UnitAttr>(attribute)) return 1;
  std::vector<int64_t> list;
  if (attribute && AppendIntegers(attribute, list) && list.size() == 1) return list.front();
  Refuse(name, "an integer");
  return 0;
}

double AttributeReader::Float(llvm::StringRef name, std::optional<double> absent) const {
  const mlir::Attribute attribute = Find(name);
  if (!attribute && absent) return *absent;
  if (const auto real = llvm::dyn_cast_if_present<mlir::FloatAttr>(attribute)) {
    return real.getValueAsDouble();
  }
  if (const auto integer = llvm::dyn_cast_if_present<mlir::IntegerAttr>(attribute)) {
    return static_cast<double>(IntegerOf(integer));
  }
  Refuse(name, "a float");
  return 0;
}

std::string AttributeReader::Text(llvm::StringRef name, const char* absent) const {
  const mlir::Attribute attribute = Find(name);
  if (!attribute && absent != nullptr) return absent;
  if (const auto text = llvm::dyn_cast_if_present<mlir::StringAttr>(attribute)) return text.str();
  Refuse(name, "a string");
  return "";
}

std::vector<int64_t> AttributeReader::IntList(llvm::StringRef name) const {
  std::vector<int64_t> list;
  const mlir::Attribute attribute = Find(name);
  if (!attribute || AppendIntegers(attribute, list)) return list;
  Refuse(name, "a short list of integers");
  return {};
}

std::vector<std::string> AttributeReader::TextList(llvm::StringRef name) const {
  const mlir::Attribute attribute = Find(name);
  const auto items = llvm::dyn_cast_if_present<mlir::ArrayAttr>(attribute);
  std::vector<std::string> list;
  if (items && llvm::all_of(items, llvm::IsaPred<mlir::StringAttr>)) {
    for (const auto text : items.getAsRange<mlir::StringAttr>()) list.push_back(text.str());
  } else if (attribute) {
    Refuse(name, "a list of strings");
  }
  return list;
}

std::vector<std::vector<int64_t>> AttributeReader::IntFields(llvm::StringRef name,
                                                             size_t count) const {
  using protozero::pbf_wire_type;
  const std::string bytes = Text(name, "");
  std::vector<std::vector<int64_t>> fields(count);
  try {
    for (protozero::pbf_reader message(bytes); message.next();) {
      const size_t index = message.tag() - 1;
      if (index < count && message.wire_type() == pbf_wire_type::varint) {
        fields[index].push_back(message.get_int64());
      } else if (index < count && message.wire_type() == pbf_wire_type::length_delimited) {
        for (const int64_t value : message.get_packed_int64()) fields[index].push_back(value);
      } else {
        message.skip();
      }
    }
  } catch (const protozero::exception& error) {
    if (status_ != nullptr) {
      status_->Update(InvalidArgument(name.str(), " is damaged: ", error.what()));
    }
    return std::vector<std::vector<int64_t>>(count);
  }
  return fields;
}

}  // namespace tenon::compiler
