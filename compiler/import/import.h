// From a module as TensorFlow prints it to the plain form that passes expect.
#ifndef TENON_COMPILER_IMPORT_IMPORT_H_
#define TENON_COMPILER_IMPORT_IMPORT_H_

#include <string>

#include "compiler/import/model_folder.h"
#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"
#include "tenon/op_registry.h"

namespace tenon::compiler {

// On a signature's argument: the value for a request that leaves it out.
inline constexpr llvm::StringLiteral kDefaultValue = "tf._default_value";

// Does all the steps below, and embeds the files in `folder` that the model reads. Afterwards the
// public functions are the signatures, or only the one that `options` name, and every op is one
// that Tenon has, with only the attributes that it reads.
absl::Status Import(mlir::ModuleOp module, const CompileOptions& options = {},
                    const ModelFolder& folder = {});

// Moves the `<{properties}>` of generic ops in among their attributes.
void MergeProperties(mlir::ModuleOp module);

// Spells each constant tf.Const, each call tf.PartitionedCall, and control flow without
// "Stateless". Replaces graphs and device regions by those of their ops that have to run; a graph
// with Switches and Merges is only pruned.
void Normalize(mlir::ModuleOp module);

// Takes apart the ops that TensorFlow's graph optimizers make, such as FusedPadConv2D.
void ExpandCombinedOps(mlir::ModuleOp module);

// Makes sparse constants, and those spelled as a tensor_proto, dense.
absl::Status ExpandConstants(mlir::ModuleOp module);

// Names the signatures and their inputs and outputs, in tf_saved_model's attributes. Global tensors
// and resource arguments become variables.
absl::Status ExportSignatures(mlir::ModuleOp module, const std::string& function);

// The signature that a call without a name would run; empty if there is none.
std::string DefaultSignatureOf(mlir::ModuleOp module);

// Makes these outputs or nodes the outputs of the one public function. Needs CheckStructure.
absl::Status FetchNodes(mlir::ModuleOp module, const std::vector<std::string>& fetches);

// One kUnimplemented that lists every op and type that Tenon lacks.
absl::Status CheckSupported(mlir::ModuleOp module);

// The lines of that list which are certain before anything is lowered.
std::string ListUnknownOps(mlir::ModuleOp module);

// Checks functions, calls and control flow.
absl::Status CheckStructure(mlir::ModuleOp module);

// Checks constants, and each op that the registry has against its definition.
absl::Status CheckOps(mlir::ModuleOp module);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_IMPORT_H_
