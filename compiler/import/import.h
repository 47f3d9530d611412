// From a module as TensorFlow prints it to the plain form that passes expect.
#ifndef TENON_COMPILER_IMPORT_IMPORT_H_
#define TENON_COMPILER_IMPORT_IMPORT_H_

#include <string>

#include "compiler/source/model_folder.h"
#include "mlir/IR/BuiltinOps.h"
#include "tenon/compiler.h"

namespace tenon::compiler {

// On a signature's argument: the value for a request that leaves it out.
inline constexpr llvm::StringLiteral kDefaultValue = "tf._default_value";

// Does all the steps below, runs the front ends and the checks, and embeds the files in `folder`
// that the model reads. Afterwards the public functions are the signatures, or only the one that
// `options` name, and every op is one that Tenon has, with only the attributes that it reads.
absl::Status Import(mlir::ModuleOp module, const CompileOptions& options = {},
                    const ModelFolder& folder = {});

// Moves the `<{properties}>` of generic ops in among their attributes.
void MergeProperties(mlir::ModuleOp module);

// Spells each constant tf.Const, each call tf.PartitionedCall, and control flow without
// "Stateless". Replaces graphs and device regions by those of their ops that have to run; a graph
// with Switches and Merges is only pruned.
void Normalize(mlir::ModuleOp module);

// Replaces FakeParam, and the ops that TensorFlow's graph optimizers make, such as FusedPadConv2D.
void ExpandOps(mlir::ModuleOp module);

// A few bytes of text can spell gigabytes of one value. Such a constant becomes a Fill.
void FillHugeSplats(mlir::ModuleOp module);

// Makes sparse constants, and those spelled as a tensor_proto, dense.
absl::Status ExpandConstants(mlir::ModuleOp module);

// Names the signatures and their inputs and outputs, in tf_saved_model's attributes. Global tensors
// and resource arguments become variables.
absl::Status ExportSignatures(mlir::ModuleOp module, const std::string& function);

// The signature that a call without a name would run; empty if there is none.
std::string DefaultSignatureOf(mlir::ModuleOp module);

// Makes these outputs or nodes the outputs of the one public function. Needs CheckStructure.
absl::Status FetchNodes(mlir::ModuleOp module, const std::vector<std::string>& fetches);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_IMPORT_IMPORT_H_
