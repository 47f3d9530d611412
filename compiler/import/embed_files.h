// A compiled model opens no file, so the compiler reads what the model would have.
#ifndef TENON_COMPILER_IMPORT_EMBED_FILES_H_
#define TENON_COMPILER_IMPORT_EMBED_FILES_H_

#include "compiler/source/model_folder.h"
#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

// Whether EmbedFiles replaces the op.
bool ReadsFiles(mlir::Operation* op);

// Replaces the ops that read the checkpoint or an asset by constants. Needs CheckStructure.
absl::Status EmbedFiles(mlir::ModuleOp module, const ModelFolder& folder,
                        const CompileOptions& options);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_EMBED_FILES_H_
