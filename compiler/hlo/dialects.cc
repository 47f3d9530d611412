// These dialects define no op. They accept any name, and the lowering checks what each op holds.
#include "compiler/hlo/artifact/encoding.h"
#include "compiler/hlo/hlo.h"
#include "compiler/hlo/recipes/lowering.h"
#include "compiler/hlo/text/attributes.h"
#include "compiler/hlo/text/ops.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"

namespace tenon::compiler::hlo {
namespace {

constexpr llvm::StringLiteral kNames[] = {"stablehlo", "mhlo",  "chlo", "shape", "tensor",
                                          "tf_device", "index", "sdy",  "vhlo"};

// These dialects have many ops with a syntax of their own. Without a parser, one is refused by its
// name, and not for its syntax.
bool HasParser(llvm::StringRef op) {
  return !llvm::is_contained({"sdy", "shape", "tensor"}, op.split('.').first) ||
         FindRecipe(op) != nullptr || op == "sdy.mesh" || op == "shape.assuming_yield";
}

class OpenDialect : public mlir::Dialect {
 public:
  OpenDialect(llvm::StringRef name, mlir::MLIRContext* context, mlir::TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    if (name == "vhlo") addInterface(MakeVhloReader(this));
    if (name == "sdy") addInterface(MakeShardyReader(this));
  }

  std::optional<ParseOpHook> getParseOperationHook(llvm::StringRef name) const override {
    if (!HasParser(name)) return std::nullopt;
    return ParseOpHook(ParseOp);
  }

  mlir::Attribute parseAttribute(mlir::DialectAsmParser& parser, mlir::Type) const override {
    return ParseAttribute(parser);
  }

  // Ops run in their order, so a token has nothing to carry.
  mlir::Type parseType(mlir::DialectAsmParser& parser) const override {
    mlir::Builder& builder = parser.getBuilder();
    const llvm::StringRef name = parser.getFullSymbolSpec();
    if (name == "token") return builder.getTupleType({});
    if (name == "witness") return builder.getI1Type();
    if (name == "size") return builder.getIndexType();
    if (name == "shape") {
      return mlir::RankedTensorType::get({mlir::ShapedType::kDynamic}, builder.getIndexType());
    }
    return mlir::OpaqueType::get(builder.getStringAttr(getNamespace()), name);
  }
};

template <size_t kIndex>
struct Numbered : OpenDialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Numbered)

  explicit Numbered(mlir::MLIRContext* context)
      : OpenDialect(getDialectNamespace(), context, mlir::TypeID::get<Numbered>()) {}
  static constexpr llvm::StringLiteral getDialectNamespace() { return kNames[kIndex]; }
};

}  // namespace

void RegisterDialects(mlir::DialectRegistry& registry) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    registry.insert<Numbered<kIndex>...>();
  }(std::make_index_sequence<std::size(kNames)>());
}

}  // namespace tenon::compiler::hlo
