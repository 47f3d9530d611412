// StableHLO's portable artifacts: MLIR bytecode in the vhlo dialect, which puts a version on every
// op, type and attribute.
#ifndef TENON_COMPILER_HLO_ARTIFACT_H_
#define TENON_COMPILER_HLO_ARTIFACT_H_

#include <memory>

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectInterface.h"
#include "mlir/IR/OwningOpRef.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

// Reads vhlo's types and attributes as the builtin ones that the text would give.
std::unique_ptr<mlir::DialectInterface> MakeBytecodeInterface(mlir::Dialect* vhlo);

bool IsArtifact(llvm::StringRef bytes);

// The artifact as functions of generic StableHLO ops, all at `place`. One that is too new is
// kUnimplemented, with a message that can follow "of".
absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> ReadArtifact(llvm::StringRef bytes,
                                                               mlir::Location place);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_ARTIFACT_H_
