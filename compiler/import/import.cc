#include "compiler/import/import.h"

#include "compiler/check/check.h"
#include "compiler/hlo/hlo.h"
#include "compiler/import/embed_files.h"
#include "compiler/import/initializers.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/resources.h"
#include "compiler/quant/quant.h"
#include "compiler/tf1/tf1.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

// Twins then compare equal, whatever device or debug name each had.
void DropUnreadAttributes(mlir::Operation* op) {
  constexpr std::string_view kReadByCompiler[] = {"value", "f",    "then_branch", "else_branch",
                                                  "cond",  "body", "branches"};
  const OpDef* def = DefOf(op);
  op->setAttrs(llvm::filter_to_vector(op->getAttrs(), [&](mlir::NamedAttribute attribute) {
    const std::string_view name = attribute.getName().strref();
    if (def == nullptr) return llvm::is_contained(kReadByCompiler, name);
    return Declares(def, name) || name == "operandSegmentSizes";
  }));
}

bool HasOp(mlir::ModuleOp module, llvm::function_ref<bool(mlir::Operation*)> is_wanted) {
  return module
      .walk([&](mlir::Operation* op) {
        return is_wanted(op) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
      })
      .wasInterrupted();
}

// Drops what is not needed, so that it need not be supported.
absl::Status Prune(mlir::ModuleOp module, const CompileOptions& options) {
  const bool reads_files = HasOp(module, ReadsFiles);
  if (!reads_files && options.fetches.empty()) return absl::OkStatus();
  const auto has_foreign_region = [](mlir::Operation* op) {
    return op->getNumRegions() > 0 && OpName(op).empty() && !llvm::isa<FuncOp, mlir::ModuleOp>(op);
  };
  // The checks that follow say what is wrong with such a module.
  if (HasOp(module, has_foreign_region) || !CheckStructure(module).ok()) return absl::OkStatus();
  if (!options.fetches.empty()) TENON_RETURN_IF_ERROR(FetchNodes(module, options.fetches));
  if (reads_files) PruneInitializers(module);
  return absl::OkStatus();
}

absl::Status ExposeSignatures(mlir::ModuleOp module, const CompileOptions& options) {
  TENON_RETURN_IF_ERROR(ExpandConstants(module));
  FillHugeSplats(module);  // The next step reads constants.
  TENON_RETURN_IF_ERROR(quant::LowerQuantizedAndTfl(module));
  TENON_RETURN_IF_ERROR(hlo::FlattenTypes(module));
  TENON_RETURN_IF_ERROR(ExportSignatures(module, options.function));
  RemoveUnreachableFunctions(module);
  return absl::OkStatus();
}

absl::Status LowerToFunctional(mlir::ModuleOp module) {
  TENON_RETURN_IF_ERROR(tf1::FunctionalizeControlFlow(module));
  RemoveUnreachableFunctions(module);  // Dead branches may have called some.
  TENON_RETURN_IF_ERROR(tf1::ConvertReferences(module));
  TENON_RETURN_IF_ERROR(tf1::ConvertTensorArrays(module));
  TENON_RETURN_IF_ERROR(hlo::UnpackCallModules(module));
  TENON_RETURN_IF_ERROR(CheckBlocks(module));
  return hlo::LowerToTf(module);
}

// So that one try tells all that is in the way.
absl::Status WithUnknownOps(const absl::Status& status, const std::string& list) {
  if (status.ok() || list.empty()) return status;
  return {status.code(),
          Cat(status.message(), "\nThe model also uses what Tenon does not support:", list)};
}

absl::Status SuggestOneSignature(const absl::Status& lack, mlir::ModuleOp module) {
  const auto is_signature = [](FuncOp function) { return function.isPublic(); };
  if (lack.ok() || llvm::count_if(module.getOps<FuncOp>(), is_signature) < 2) return lack;
  return Unimplemented(lack.message(),
                       "\nA signature that needs none of this compiles alone with --function.");
}

}  // namespace

absl::Status Import(mlir::ModuleOp module, const CompileOptions& options,
                    const ModelFolder& folder) {
  Normalize(module);
  TENON_RETURN_IF_ERROR(CheckBlocks(module));
  ExpandOps(module);
  if (const absl::Status status = ExposeSignatures(module, options); !status.ok()) {
    return WithUnknownOps(status, ListUnknownOps(module));
  }
  const std::string unknown_ops = ListUnknownOps(module);  // A failed step may drop some.
  TENON_RETURN_IF_ERROR(WithUnknownOps(LowerToFunctional(module), unknown_ops));
  TENON_RETURN_IF_ERROR(Prune(module, options));
  TENON_RETURN_IF_ERROR(SuggestOneSignature(CheckSupported(module), module));
  TENON_RETURN_IF_ERROR(CheckStructure(module));
  if (HasOp(module, ReadsFiles)) TENON_RETURN_IF_ERROR(EmbedFiles(module, folder, options));
  FillHugeSplats(module);
  TENON_RETURN_IF_ERROR(CheckOps(module));
  int unnamed = 0;
  module.walk([&](mlir::Operation* op) {
    if (OpName(op).empty()) return;
    if (MakesUnnamedResource(op)) NameResource(op, Cat("_unnamed_", unnamed++));
    DropUnreadAttributes(op);
  });
  return absl::OkStatus();
}

}  // namespace tenon::compiler
