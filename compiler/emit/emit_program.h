// From the tf_mlrt and mlrt dialects to bytecode.
#ifndef TENON_COMPILER_EMIT_EMIT_PROGRAM_H_
#define TENON_COMPILER_EMIT_EMIT_PROGRAM_H_

#include "mlir/IR/BuiltinOps.h"
#include "runtime/bytecode/program.h"

namespace tenon::compiler {

// Checks every node against its definition. The program owns its constants, and equal ones are
// stored once.
absl::StatusOr<Program> EmitProgram(mlir::ModuleOp module);

// The module's signatures, once they have been exported.
std::vector<EntryPoint> EntryPointsOf(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_EMIT_EMIT_PROGRAM_H_
