// A compiled model opens no file, so the compiler reads what the model would have.
#ifndef TENON_COMPILER_IMPORT_EMBED_FILES_H_
#define TENON_COMPILER_IMPORT_EMBED_FILES_H_

#include "compiler/import/model_folder.h"
#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

// Whether EmbedFiles replaces the op.
bool ReadsFiles(mlir::Operation* op);

// Both need a module that has passed CheckStructure.

// Inlines the initializers, and drops what they do for variables and tables that nothing reads,
// such as an optimizer's.
void PruneInitializers(mlir::ModuleOp module);

// Replaces the ops that read the checkpoint or an asset by constants.
absl::Status EmbedFiles(mlir::ModuleOp module, const ModelFolder& folder,
                        const CompileOptions& options);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_EMBED_FILES_H_
