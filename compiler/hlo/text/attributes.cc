#include "compiler/hlo/text/attributes.h"

#include <cstring>
#include <string>

#include "compiler/ir/types.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "mlir/IR/Builders.h"

namespace tenon::compiler::hlo {
namespace {

using llvm::StringRef;
using mlir::AsmParser;
using mlir::Attribute;
using mlir::failure;
using mlir::ParseResult;
using mlir::success;

// One of the three lists in `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.
ParseResult ParseLayout(AsmParser& parser, const std::string& side, mlir::NamedAttrList& numbers) {
  mlir::Builder& builder = parser.getBuilder();
  Attribute value;
  if (ParseValue(parser, value)) return failure();
  const auto labels = llvm::dyn_cast<mlir::ArrayAttr>(value);
  if (!labels || labels.size() < 2) return parser.emitError(parser.getNameLoc(), "expected axes");
  llvm::SmallVector<int64_t> spatial(labels.size() - 2, -1);
  for (const auto [axis, label] : llvm::enumerate(labels)) {
    const auto place = static_cast<int64_t>(axis);
    if (const auto letter = llvm::dyn_cast<mlir::StringAttr>(label)) {
      const char* role = llvm::StringSwitch<const char*>(letter)
                             .Case("b", "_batch")
                             .Case("f", "_feature")
                             .Case("i", "_input_feature")
                             .Case("o", "_output_feature")
                             .Default("_other");
      numbers.set(side + role + "_dimension", builder.getI64IntegerAttr(place));
    } else if (const auto number = llvm::dyn_cast<mlir::IntegerAttr>(label);
               number && number.getValue().ult(spatial.size())) {
      spatial[number.getValue().getZExtValue()] = place;
    }
  }
  numbers.set(side + "_spatial_dimensions", builder.getDenseI64ArrayAttr(spatial));
  return success();
}

// Whether `text`, which ends with a NUL, starts with a constant of bools in hexadecimal.
bool IsHexadecimalBools(const char* text) {
  constexpr StringRef kStart = "dense<\"0x";
  if (std::strncmp(text, kStart.data(), kStart.size()) != 0) return false;
  const char* type = std::strchr(text, '>');
  const char* end = type == nullptr ? nullptr : std::strchr(type + 1, '>');
  return end != nullptr && StringRef(type, end - type).ends_with("xi1");
}

// Takes one token that is no bracket.
bool SkipToken(AsmParser& parser) {
  std::string word;
  mlir::StringAttr symbol;
  llvm::APInt number;
  return succeeded(parser.parseOptionalKeywordOrString(&word)) ||
         succeeded(parser.parseOptionalSymbolName(symbol)) ||
         succeeded(parser.parseOptionalComma()) || succeeded(parser.parseOptionalEqual()) ||
         succeeded(parser.parseOptionalColon()) || succeeded(parser.parseOptionalQuestion()) ||
         parser.parseOptionalInteger(number).has_value();
}

// Passes over tokens and pairs of brackets, up to a bracket that closes.
ParseResult SkipItems(AsmParser& parser) {
  while (true) {
    if (succeeded(parser.parseOptionalLSquare())) {
      if (SkipItems(parser) || parser.parseRSquare()) return failure();
    } else if (succeeded(parser.parseOptionalLBrace())) {
      if (SkipItems(parser) || parser.parseRBrace()) return failure();
    } else if (succeeded(parser.parseOptionalLParen())) {
      if (SkipItems(parser) || parser.parseRParen()) return failure();
    } else if (succeeded(parser.parseOptionalLess())) {
      if (SkipItems(parser) || parser.parseGreater()) return failure();
    } else if (!SkipToken(parser)) {
      return success();
    }
  }
}

}  // namespace

Attribute ParseAttribute(AsmParser& parser) {
  StringRef kind;
  StringRef enumerator;
  if (parser.parseKeyword(&kind)) return nullptr;
  if (succeeded(parser.parseOptionalKeyword(&enumerator))) {
    return parser.getBuilder().getStringAttr(enumerator);
  }
  // The others, such as precisions, bounds and aliases, change no result.
  if (!llvm::is_contained({"conv", "dot", "gather", "scatter"}, kind)) {
    return parser.getBuilder().getUnitAttr();
  }
  mlir::NamedAttrList fields;
  if (parser.parseLess() ||
      (kind == "conv" ? ParseLayouts(parser, fields) : ParseFields(parser, fields)) ||
      parser.parseGreater()) {
    return nullptr;
  }
  return fields.getDictionary(parser.getContext());
}

ParseResult ParseOptionalValue(AsmParser& parser, Attribute& value) {
  mlir::Builder& builder = parser.getBuilder();
  std::string text;
  int64_t number = 0;
  if (succeeded(parser.parseOptionalKeywordOrString(&text))) {
    value = text == "true" || text == "false" ? Attribute(builder.getBoolAttr(text == "true"))
                                              : builder.getStringAttr(text);
  } else if (const auto read = parser.parseOptionalInteger(number); read.has_value()) {
    value = builder.getI64IntegerAttr(number);
    return *read;
  } else if (succeeded(parser.parseOptionalLSquare())) {
    llvm::SmallVector<Attribute> items;
    while (failed(parser.parseOptionalRSquare())) {
      if (!items.empty() && parser.parseComma()) return failure();
      if (ParseValue(parser, items.emplace_back())) return failure();
    }
    value = builder.getArrayAttr(items);
  } else if (succeeded(parser.parseOptionalLess())) {
    mlir::NamedAttrList fields;
    if (ParseFields(parser, fields) || parser.parseGreater()) return failure();
    value = fields.getDictionary(parser.getContext());
  }
  return success();
}

ParseResult ParseValue(AsmParser& parser, Attribute& value) {
  if (ParseOptionalValue(parser, value)) return failure();
  return value ? success() : parser.emitError(parser.getCurrentLocation(), "expected a value");
}

ParseResult ParseFields(AsmParser& parser, mlir::NamedAttrList& fields) {
  for (StringRef key; succeeded(parser.parseOptionalKeyword(&key));) {
    Attribute value;
    if (parser.parseEqual() || ParseValue(parser, value)) return failure();
    fields.set(key, value);
    (void)parser.parseOptionalComma();
  }
  return success();
}

ParseResult ParseLayouts(AsmParser& parser, mlir::NamedAttrList& numbers) {
  if (succeeded(parser.parseOptionalKeyword("raw"))) return ParseFields(parser, numbers);
  return failure(ParseLayout(parser, "input", numbers) || parser.parseKeyword("x") ||
                 ParseLayout(parser, "kernel", numbers) || parser.parseArrow() ||
                 ParseLayout(parser, "output", numbers));
}

// Our MLIR packs bools into bits. Later ones, as in JAX, print a byte for each.
ParseResult ParseElements(AsmParser& parser, mlir::TypedAttr& value) {
  const llvm::SMLoc place = parser.getCurrentLocation();
  if (!IsHexadecimalBools(place.getPointer())) return parser.parseAttribute(value);
  std::string digits;
  std::string bytes;
  mlir::RankedTensorType type;
  if (parser.parseKeyword("dense") || parser.parseLess() || parser.parseString(&digits) ||
      parser.parseGreater() || parser.parseColonType(type)) {
    return failure();
  }
  if (type.getElementType().isInteger(1) && ShapeOf(type)->IsValid() &&
      llvm::tryGetFromHex(StringRef(digits).substr(2), bytes)) {
    const llvm::ArrayRef<char> raw(bytes.data(), bytes.size());
    if (type.getNumElements() == std::ssize(bytes)) {
      value = mlir::DenseElementsAttr::get(type, llvm::SmallVector<bool>(raw.begin(), raw.end()));
    } else if (bool is_splat = false;
               mlir::DenseElementsAttr::isValidRawBuffer(type, raw, is_splat)) {
      value = mlir::DenseElementsAttr::getFromRawBuffer(type, raw);
    }
  }
  return value ? success() : parser.emitError(place, "the digits do not fit the type");
}

ParseResult SkipSharding(AsmParser& parser) {
  return failure(parser.parseLess() || SkipItems(parser) || parser.parseGreater());
}

}  // namespace tenon::compiler::hlo
