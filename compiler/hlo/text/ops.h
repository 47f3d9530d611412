// The pretty forms of StableHLO and its relatives.
#ifndef TENON_COMPILER_HLO_TEXT_OPS_H_
#define TENON_COMPILER_HLO_TEXT_OPS_H_

#include "mlir/IR/OpImplementation.h"

namespace tenon::compiler::hlo {

// Reads what follows the op's name, as a generic op whose attributes have VHLO's names.
mlir::ParseResult ParseOp(mlir::OpAsmParser& parser, mlir::OperationState& state);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_TEXT_OPS_H_
