#include "compiler/dialects/tf_type.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

#define GET_ATTRDEF_CLASSES
#include "dialects/tf_type.attrdef.cc.inc"
#include "dialects/tf_type.dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/tf_type.typedef.cc.inc"

namespace tenon::tf_type {
namespace {

// The builtin type that stands for a reference type (spelled here without its "ref") or a quantized
// one. Null if there is none.
mlir::Type BuiltinTypeNamed(llvm::StringRef name, mlir::Builder& builder) {
  llvm::StringRef digits = name;
  digits.consume_front("q");
  const bool is_unsigned = digits.consume_front("u");
  if (uint8_t bits = 0; digits.consume_front("int") && !digits.getAsInteger(10, bits)) {
    return is_unsigned ? builder.getIntegerType(bits, false) : builder.getIntegerType(bits);
  }
  return llvm::StringSwitch<mlir::Type>(name)
      .Case("bool", builder.getI1Type())
      .Case("half", builder.getF16Type())
      .Case("bfloat16", builder.getBF16Type())
      .Case("f32", builder.getF32Type())
      .Case("f64", builder.getF64Type())
      .Case("complex64", mlir::ComplexType::get(builder.getF32Type()))
      .Case("complex128", mlir::ComplexType::get(builder.getF64Type()))
      .Default({});
}

}  // namespace

void TfTypeDialect::initialize() {
  addTypes<StringType, ResourceType, VariantType>();
  addAttributes<ShapeAttr, NamesAttr>();
}

mlir::Type TfTypeDialect::parseType(mlir::DialectAsmParser& parser) const {
  llvm::StringRef spelling;
  if (parser.parseKeyword(&spelling)) return {};
  llvm::StringRef name = spelling;
  name.consume_back("ref");
  if (name == "string") return StringType::get(getContext());
  if (name == "resource" || name == "resource_handle") return ResourceType::parse(parser);
  if (name == "variant") return VariantType::parse(parser);
  if (mlir::Type type = BuiltinTypeNamed(name, parser.getBuilder())) return type;
  parser.emitError(parser.getNameLoc(), "unknown type !tf_type.") << spelling;
  return {};
}

void TfTypeDialect::printType(mlir::Type type, mlir::DialectAsmPrinter& printer) const {
  (void)generatedTypePrinter(type, printer);
}

mlir::Attribute TfTypeDialect::parseAttribute(mlir::DialectAsmParser& parser,
                                              mlir::Type type) const {
  llvm::StringRef name;
  mlir::Attribute attribute;
  if (generatedAttributeParser(parser, &name, type, attribute).has_value()) return attribute;
  if (name == "func") {
    return parser.parseLess() || parser.parseAttribute(attribute) ? nullptr : attribute;
  }
  return mlir::OpaqueAttr::get(mlir::StringAttr::get(getContext(), getNamespace()),
                               parser.getFullSymbolSpec(), mlir::NoneType::get(getContext()));
}

void TfTypeDialect::printAttribute(mlir::Attribute attribute,
                                   mlir::DialectAsmPrinter& printer) const {
  (void)generatedAttributePrinter(attribute, printer);
}

mlir::Attribute ShapeAttr::parse(mlir::AsmParser& odsParser, mlir::Type /*odsType*/) {
  if (odsParser.parseLess()) return {};
  llvm::SmallVector<int64_t> sizes;
  if (mlir::succeeded(odsParser.parseOptionalGreater())) {
    return get(odsParser.getContext(), sizes, true);
  }
  const bool ranked = mlir::failed(odsParser.parseOptionalStar());
  if ((ranked && odsParser.parseDimensionList(sizes, true, /*withTrailingX=*/false)) ||
      odsParser.parseGreater()) {
    return {};
  }
  return get(odsParser.getContext(), sizes, ranked);
}

void ShapeAttr::print(mlir::AsmPrinter& odsPrinter) const {
  odsPrinter << (getRanked() ? "<" : "<*");
  odsPrinter.printDimensionList(getSizes());
  odsPrinter << '>';
}

}  // namespace tenon::tf_type
