// Brings the ops that wrap or name something else into the form that recipes read.
#ifndef TENON_COMPILER_HLO_RESPELL_H_
#define TENON_COMPILER_HLO_RESPELL_H_

#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

// Serialized dimension numbers become attributes, and functions that are computations become
// regions. A custom call becomes the op that it stands for, or else one called "custom_call
// @target". The op may be erased.
absl::Status Respell(mlir::Operation* op, const mlir::SymbolTable& symbols);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_RESPELL_H_
