// The types and attributes in an artifact, for MLIR's bytecode reader.
#ifndef TENON_COMPILER_HLO_ARTIFACT_ENCODING_H_
#define TENON_COMPILER_HLO_ARTIFACT_ENCODING_H_

#include <memory>

#include "mlir/IR/DialectInterface.h"

namespace tenon::compiler::hlo {

// Reads vhlo's as the builtin ones that the text would give.
std::unique_ptr<mlir::DialectInterface> MakeVhloReader(mlir::Dialect* vhlo);

// Reads each of Shardy's attributes as a unit, since none changes a result on one device.
std::unique_ptr<mlir::DialectInterface> MakeShardyReader(mlir::Dialect* sdy);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_ARTIFACT_ENCODING_H_
