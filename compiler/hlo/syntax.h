// The pretty forms of StableHLO and its relatives. They are read as generic ops with builtin
// attributes: an enumerator is a string, and a set of dimension numbers a dictionary.
#ifndef TENON_COMPILER_HLO_SYNTAX_H_
#define TENON_COMPILER_HLO_SYNTAX_H_

#include "mlir/IR/OpImplementation.h"

namespace tenon::compiler::hlo {

mlir::ParseResult ParseOp(mlir::OpAsmParser& parser, mlir::OperationState& state);

// What follows "#stablehlo." Null after an error.
mlir::Attribute ParseAttribute(mlir::AsmParser& parser);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_SYNTAX_H_
