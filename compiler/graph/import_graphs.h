// From TensorFlow's own files to a module such as TensorFlow would print, ready for Import.
#ifndef TENON_COMPILER_GRAPH_IMPORT_GRAPHS_H_
#define TENON_COMPILER_GRAPH_IMPORT_GRAPHS_H_

#include <string>
#include <string_view>

#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

struct ProtoFile {
  std::string name;  // For messages.
  std::string_view bytes;
  bool is_text = false;
};

// Both fill an empty module, and read no other file: the ops that would are left for EmbedFiles.

// The one signature is called "main".
absl::Status ImportFrozenGraph(const ProtoFile& file, const CompileOptions& options,
                               mlir::ModuleOp module);

// A fetch that names a node inside a function is left for FetchNodes.
absl::Status ImportSavedModel(const ProtoFile& file, const CompileOptions& options,
                              mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_GRAPH_IMPORT_GRAPHS_H_
