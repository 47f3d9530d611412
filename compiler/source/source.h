// Finding out what a model's source is, and reading it into a module.
#ifndef TENON_COMPILER_SOURCE_SOURCE_H_
#define TENON_COMPILER_SOURCE_SOURCE_H_

#include "compiler/source/model_folder.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

struct LoadedSource {
  mlir::OwningOpRef<mlir::ModuleOp> module;  // Ready for Import.
  ModelFolder folder;
  bool is_graph = false;  // A SavedModel or a GraphDef, as opposed to MLIR.
};

// Goes by a file's contents, and says what it is if it is some other kind of model.
absl::StatusOr<LoadedSource> LoadSource(const ModelSource& source, const CompileOptions& options,
                                        mlir::MLIRContext& context);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_SOURCE_SOURCE_H_
