// A pretty form leaves out the types that follow from the others.
#ifndef TENON_COMPILER_HLO_TEXT_SHORT_TYPES_H_
#define TENON_COMPILER_HLO_TEXT_SHORT_TYPES_H_

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

// The types of the operands and results of `op`, which is named without its dialect, given those
// that it lists without an arrow.
absl::StatusOr<mlir::FunctionType> ExpandShortTypes(mlir::Builder& builder, llvm::StringRef op,
                                                    size_t operands,
                                                    llvm::ArrayRef<mlir::Type> types);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_TEXT_SHORT_TYPES_H_
