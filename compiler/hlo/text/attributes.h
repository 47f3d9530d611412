// The attributes of StableHLO and its relatives, read as builtin ones: an enumerator is a string,
// and a set of dimension numbers a dictionary. These recurse only as deep as brackets nest, which
// ScreenText has limited.
#ifndef TENON_COMPILER_HLO_TEXT_ATTRIBUTES_H_
#define TENON_COMPILER_HLO_TEXT_ATTRIBUTES_H_

#include "mlir/IR/OpImplementation.h"

namespace tenon::compiler::hlo {

// What follows "#stablehlo." Null after an error.
mlir::Attribute ParseAttribute(mlir::AsmParser& parser);

// A number, a word, a string, a list or a set of fields. The first leaves `value` null if none is
// next.
mlir::ParseResult ParseOptionalValue(mlir::AsmParser& parser, mlir::Attribute& value);
mlir::ParseResult ParseValue(mlir::AsmParser& parser, mlir::Attribute& value);

// `key = value, ...`, up to but without the bracket that closes them.
mlir::ParseResult ParseFields(mlir::AsmParser& parser, mlir::NamedAttrList& fields);

// A convolution's dimension numbers, such as `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`.
mlir::ParseResult ParseLayouts(mlir::AsmParser& parser, mlir::NamedAttrList& numbers);

// The value of a constant, with its type.
mlir::ParseResult ParseElements(mlir::AsmParser& parser, mlir::TypedAttr& value);

// Passes over one of Shardy's meshes or shardings, such as `<@mesh, [{"x"}, {?}]>`.
mlir::ParseResult SkipSharding(mlir::AsmParser& parser);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_TEXT_ATTRIBUTES_H_
