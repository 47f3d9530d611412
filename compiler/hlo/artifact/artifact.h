// StableHLO's portable artifacts: MLIR bytecode in the vhlo dialect, which puts a version on every
// op, type and attribute. JAX mixes in the shardings of the sdy dialect.
#ifndef TENON_COMPILER_HLO_ARTIFACT_ARTIFACT_H_
#define TENON_COMPILER_HLO_ARTIFACT_ARTIFACT_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tenon/status.h"

namespace tenon::compiler::hlo {

bool IsArtifact(llvm::StringRef bytes);

// The artifact as functions of generic StableHLO ops, all at `place`. One that is too new is
// kUnimplemented, with a message that can follow "of".
absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> ReadArtifact(llvm::StringRef bytes,
                                                               mlir::Location place);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_ARTIFACT_ARTIFACT_H_
