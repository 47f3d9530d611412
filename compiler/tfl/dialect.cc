#include "compiler/tfl/dialect.h"

#include "llvm/ADT/StringExtras.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/DialectImplementation.h"

namespace tenon::compiler::tfl {
namespace {

// Every op with a short form has the same two:
//
//   tfl.add %a, %b {attributes} : tensor<2xf32>
//   tfl.add(%a, %b) <{properties}> {attributes} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
mlir::ParseResult ParseShortForm(mlir::OpAsmParser& parser, mlir::OperationState& state) {
  llvm::SmallVector<mlir::OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseOperandList(operands, mlir::AsmParser::Delimiter::OptionalParen) ||
      (operands.empty() && parser.parseOperandList(operands))) {
    return mlir::failure();
  }
  if (mlir::succeeded(parser.parseOptionalLess()) &&
      (parser.parseOptionalAttrDict(state.attributes) || parser.parseGreater())) {
    return mlir::failure();
  }
  mlir::Type type;
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColonType(type)) {
    return mlir::failure();
  }
  const auto function = llvm::dyn_cast<mlir::FunctionType>(type);
  if (!function) {
    state.addTypes(type);
    return parser.resolveOperands(operands, type, state.operands);
  }
  state.addTypes(function.getResults());
  return parser.resolveOperands(operands, function.getInputs(), parser.getNameLoc(),
                                state.operands);
}

class TflDialect : public mlir::Dialect {
 public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TflDialect)

  explicit TflDialect(mlir::MLIRContext* context)
      : Dialect(getDialectNamespace(), context, mlir::TypeID::get<TflDialect>()) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  static constexpr llvm::StringLiteral getDialectNamespace() { return "tfl"; }

  std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef /*name*/) const override {
    return ParseOpHook(ParseShortForm);
  }

  // #tfl<mirror_pad_attr REFLECT> becomes "REFLECT", and #tfl<const_bytes : "0x6869"> "hi". Any
  // other attribute becomes its own spelling.
  mlir::Attribute parseAttribute(mlir::DialectAsmParser& parser,
                                 mlir::Type /*type*/) const override {
    llvm::StringRef text = parser.getFullSymbolSpec().trim();
    if (!text.consume_front("const_bytes")) {
      const auto [kind, value] = llvm::getToken(text);
      return mlir::StringAttr::get(getContext(), kind.ends_with("_attr") ? value.trim() : text);
    }
    text = text.trim(" \t\r\n:\"");
    text.consume_front_insensitive("0x");
    std::string bytes;
    if (llvm::tryGetFromHex(text, bytes)) return mlir::StringAttr::get(getContext(), bytes);
    parser.emitError(parser.getNameLoc(), "const_bytes must be hexadecimal");
    return {};
  }
};

}  // namespace

void RegisterDialects(mlir::DialectRegistry& registry) {
  registry.insert<TflDialect, mlir::quant::QuantDialect>();
}

}  // namespace tenon::compiler::tfl
