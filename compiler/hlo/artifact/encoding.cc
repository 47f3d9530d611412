// The codes and layouts here are those of stablehlo/dialect/VhloBytecode.cpp in openxla/stablehlo.
#include "compiler/hlo/artifact/encoding.h"

#include <optional>
#include <string>

#include "compiler/ir/locations.h"
#include "compiler/ir/types.h"
#include "llvm/Support/Format.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Diagnostics.h"

namespace tenon::compiler::hlo {
namespace {

using mlir::Attribute;
using mlir::Type;

enum class TypeCode : uint8_t {
  kComplex = 1,
  kFunction = 8,
  kTensor = 20,
  kTensorWithBounds = 21,
  kToken = 22,
  kTuple = 23,
  kQuantized = 24,
  kUnrankedTensor = 25,
  kQuantizedPerAxis = 30,
  kBuffer = 41,
  kFuture = 42,
};

// By code, the types that have no parameters.
constexpr const char* kSimpleTypes[] = {
    "i1",       "",         "bf16",     "f16",        "f32",        "f64",
    "f8E4M3FN", "f8E5M2",   "",         "index",      "i4",         "i8",
    "i16",      "i32",      "i64",      "ui4",        "ui8",        "ui16",
    "ui32",     "ui64",     "",         "",           "",           "",
    "",         "",         "i1",       "f8E4M3FNUZ", "f8E5M2FNUZ", "f8E4M3B11FNUZ",
    "",         "i2",       "ui2",      "none",       "tf32",       "f8E4M3",
    "f8E3M4",   "f4E2M1FN", "f6E2M3FN", "f6E3M2FN",   "f8E8M0FNU"};

enum class AttributeCode : uint8_t {
  kArray = 1,
  kBool = 2,
  kComparisonDirection = 3,
  kComparisonType = 4,
  kApiVersion = 5,
  kDictionary = 6,
  kFftType = 7,
  kFloat = 8,
  kInteger = 9,
  kOutputOperandAlias = 10,
  kPrecision = 11,
  kRngAlgorithm = 12,
  kRngDistribution = 13,
  kString = 14,
  kTensor = 15,
  kTranspose = 16,
  kType = 17,
  kBounds = 18,
  kAccuracyMode = 19,
  kAccuracy = 20,
};

// The reader wants each entry read to its end, but shows where that is only by failing.
void SkipRest(mlir::DialectBytecodeReader& reader) {
  const mlir::ScopedDiagnosticHandler silence(reader.getContext(), [](const mlir::Diagnostic&) {});
  bool byte = false;
  while (succeeded(reader.readBool(byte))) continue;
}

// Reads one entry. After a failure it reads nothing more, and gives stand-ins.
class Decoder {
 public:
  explicit Decoder(mlir::DialectBytecodeReader& reader)
      : reader_(reader), builder_(reader.getContext()) {}

  Attribute ReadAttribute() { return Finish(DecodeAttribute(Number()), "attribute"); }
  Type ReadType() { return Finish(DecodeType(Number()), "type"); }

 private:
  template <typename T>
  T Finish(T entry, const char* kind) {
    if (ok_ && !entry) reader_.emitError("a vhlo ") << kind << " is unknown or invalid";
    return ok_ ? entry : nullptr;
  }

  uint64_t Number() {
    uint64_t number = 0;
    ok_ = ok_ && succeeded(reader_.readVarInt(number));
    return ok_ ? number : 0;
  }

  int64_t Signed() {
    int64_t number = 0;
    ok_ = ok_ && succeeded(reader_.readSignedVarInt(number));
    return number;
  }

  Type Subtype() {
    Type type;
    ok_ = ok_ && succeeded(reader_.readType(type));
    return ok_ ? type : builder_.getNoneType();
  }

  Attribute Part() {
    Attribute part;
    ok_ = ok_ && succeeded(reader_.readAttribute(part));
    return ok_ ? part : builder_.getUnitAttr();
  }

  llvm::APFloat Float(const llvm::fltSemantics& semantics) {
    if (!ok_) return llvm::APFloat(semantics);
    const mlir::FailureOr<llvm::APFloat> value = reader_.readAPFloatWithKnownSemantics(semantics);
    ok_ = succeeded(value);
    return value.value_or(llvm::APFloat(semantics));
  }

  double Double() { return Float(llvm::APFloat::IEEEdouble()).convertToDouble(); }

  // It reserves nothing, since the count may be a lie.
  template <typename T>
  llvm::SmallVector<T> List(T (Decoder::*read)()) {
    llvm::SmallVector<T> list;
    for (uint64_t left = Number(); ok_ && left > 0; --left) list.push_back((this->*read)());
    return list;
  }

  Attribute Enumerator(std::initializer_list<const char*> names) {
    const uint64_t number = Number();
    return number < names.size() ? builder_.getStringAttr(names.begin()[number]) : nullptr;
  }

  Attribute DecodeAttribute(uint64_t code) {
    using enum AttributeCode;
    switch (static_cast<AttributeCode>(std::min<uint64_t>(code, UINT8_MAX))) {
      case kArray:
        return builder_.getArrayAttr(List(&Decoder::Part));
      case kBool:
        return builder_.getBoolAttr(Number() != 0);
      case kComparisonDirection:
        return Enumerator({"EQ", "NE", "GE", "GT", "LE", "LT"});
      case kComparisonType:
        return Enumerator({"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED", "UNSIGNED"});
      case kFftType:
        return Enumerator({"FFT", "IFFT", "RFFT", "IRFFT"});
      case kRngAlgorithm:
        return Enumerator({"DEFAULT", "THREE_FRY", "PHILOX"});
      case kRngDistribution:
        return Enumerator({"", "UNIFORM", "NORMAL"});
      case kTranspose:
        return Enumerator({"", "NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"});
      case kDictionary:
        return Dictionary();
      case kFloat:
        return FloatValue();
      case kInteger:
        return IntegerValue();
      case kString:
        return String();
      case kTensor:
        return Elements();
      case kType:
        return mlir::TypeAttr::get(Subtype());
      // The rest change no result.
      case kApiVersion:
      case kPrecision:
      case kAccuracyMode:
        Number();
        break;
      case kOutputOperandAlias:
        List(&Decoder::Signed);
        Signed();
        List(&Decoder::Signed);
        break;
      case kBounds:
        List(&Decoder::Signed);
        break;
      case kAccuracy:
        Double();
        Double();
        Signed();
        Part();
        break;
      default:
        return nullptr;
    }
    return builder_.getUnitAttr();
  }

  Attribute String() {
    llvm::StringRef text;
    ok_ = ok_ && succeeded(reader_.readString(text));
    return builder_.getStringAttr(text);
  }

  Attribute Dictionary() {
    mlir::NamedAttrList fields;
    for (uint64_t left = Number(); ok_ && left > 0; --left) {
      const auto name = llvm::dyn_cast<mlir::StringAttr>(Part());
      if (!name || name.empty()) return nullptr;
      fields.append(name, Part());
    }
    return fields.findDuplicate() ? nullptr : fields.getDictionary(builder_.getContext());
  }

  Attribute FloatValue() {
    auto type = llvm::dyn_cast<mlir::FloatType>(Subtype());
    return type ? builder_.getFloatAttr(type, Float(type.getFloatSemantics())) : nullptr;
  }

  Attribute IntegerValue() {
    const Type type = Subtype();
    if (!type.isIntOrIndex()) return nullptr;
    const unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    if (bits == 0 || bits > 64) return nullptr;
    const mlir::FailureOr<llvm::APInt> value = reader_.readAPIntWithKnownWidth(bits);
    ok_ = succeeded(value);
    return ok_ ? builder_.getIntegerAttr(type, value->zextOrTrunc(64).trunc(bits)) : nullptr;
  }

  Attribute Elements() {
    const auto type = llvm::dyn_cast<mlir::RankedTensorType>(Subtype());
    llvm::ArrayRef<char> bytes;
    ok_ = ok_ && succeeded(reader_.readBlob(bytes));
    bool is_splat = false;
    if (!ok_ || !type || !ShapeOf(type)->IsValid() ||
        !(type.getElementType().isIntOrIndexOrFloat() || kComplexTypes.contains(DTypeOf(type))) ||
        !mlir::DenseElementsAttr::isValidRawBuffer(type, bytes, is_splat)) {
      return nullptr;
    }
    return mlir::DenseElementsAttr::getFromRawBuffer(type, bytes);
  }

  Type DecodeType(uint64_t code) {
    using enum TypeCode;
    switch (static_cast<TypeCode>(std::min<uint64_t>(code, UINT8_MAX))) {
      case kComplex: {
        const Type part = Subtype();
        return part.isIntOrFloat() ? mlir::ComplexType::get(part) : nullptr;
      }
      case kFunction: {
        const llvm::SmallVector<Type> inputs = List(&Decoder::Subtype);
        return builder_.getFunctionType(inputs, List(&Decoder::Subtype));
      }
      case kTensorWithBounds:
        Part();
        [[fallthrough]];
      case kTensor:
        return Tensor(List(&Decoder::Signed));
      case kUnrankedTensor:
        return Tensor(std::nullopt);
      case kToken:
        return builder_.getTupleType({});
      case kTuple:
        return builder_.getTupleType(List(&Decoder::Subtype));
      case kQuantized:
        return Quantized(/*per_axis=*/false);
      case kQuantizedPerAxis:
        return Quantized(/*per_axis=*/true);
      case kBuffer:
        return Unsupported("buffer");
      case kFuture:
        return Unsupported("future");
    }
    if (code >= std::size(kSimpleTypes) || *kSimpleTypes[code] == 0) return nullptr;
    return mlir::parseType(kSimpleTypes[code], builder_.getContext());
  }

  // It is listed later, with all else that Tenon lacks.
  Type Unsupported(llvm::StringRef name) {
    SkipRest(reader_);
    return mlir::OpaqueType::get(builder_.getStringAttr("stablehlo"), name);
  }

  Type Tensor(const std::optional<llvm::SmallVector<int64_t>>& sizes) {
    const Type element = Subtype();
    if (!mlir::TensorType::isValidElementType(element)) return nullptr;
    if (!sizes) return mlir::UnrankedTensorType::get(element);
    const auto is_bad = [](int64_t size) { return size < 0 && size != mlir::ShapedType::kDynamic; };
    return llvm::any_of(*sizes, is_bad) ? nullptr : mlir::RankedTensorType::get(*sizes, element);
  }

  // It goes through the text, so that the type's own parser checks it.
  Type Quantized(bool per_axis) {
    const bool is_signed = (Number() & 1) != 0;
    const Type storage = Subtype();
    const Type expressed = Subtype();
    const uint64_t axis = per_axis ? Number() : 0;
    llvm::SmallVector<double> scales;
    llvm::SmallVector<int64_t> zero_points;
    if (!per_axis) {
      scales = {Double()};
      zero_points = {Signed()};
    }
    const int64_t lowest = Signed();
    const int64_t highest = Signed();
    if (per_axis) {
      scales = List(&Decoder::Double);
      zero_points = List(&Decoder::Signed);
    }
    if (!storage.isInteger() || !expressed.isFloat() || scales.size() != zero_points.size()) {
      return nullptr;
    }
    std::string text =
        Cat("!quant.uniform<", is_signed ? 'i' : 'u', storage.getIntOrFloatBitWidth(), '<', lowest,
            ':', highest, ">:", Spell(expressed), per_axis ? Cat(':', axis, ", {") : ", ");
    llvm::raw_string_ostream out(text);
    llvm::interleaveComma(llvm::zip(scales, zero_points), out, [&](auto pair) {
      out << llvm::format("%.17e", std::get<0>(pair)) << ':' << std::get<1>(pair);
    });
    return mlir::parseType(text + (per_axis ? "}>" : ">"), builder_.getContext());
  }

  mlir::DialectBytecodeReader& reader_;
  mlir::Builder builder_;
  bool ok_ = true;
};

class VhloBytecode : public mlir::BytecodeDialectInterface {
 public:
  explicit VhloBytecode(mlir::Dialect* vhlo) : BytecodeDialectInterface(vhlo) {}

  Attribute readAttribute(mlir::DialectBytecodeReader& reader) const override {
    return Decoder(reader).ReadAttribute();
  }
  Type readType(mlir::DialectBytecodeReader& reader) const override {
    return Decoder(reader).ReadType();
  }
};

class ShardyBytecode : public mlir::BytecodeDialectInterface {
 public:
  explicit ShardyBytecode(mlir::Dialect* sdy) : BytecodeDialectInterface(sdy) {}

  Attribute readAttribute(mlir::DialectBytecodeReader& reader) const override {
    SkipRest(reader);
    return mlir::UnitAttr::get(getContext());
  }
};

}  // namespace

std::unique_ptr<mlir::DialectInterface> MakeVhloReader(mlir::Dialect* vhlo) {
  return std::make_unique<VhloBytecode>(vhlo);
}

std::unique_ptr<mlir::DialectInterface> MakeShardyReader(mlir::Dialect* sdy) {
  return std::make_unique<ShardyBytecode>(sdy);
}

}  // namespace tenon::compiler::hlo
