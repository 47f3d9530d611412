#include "compiler/import/import.h"

#include "compiler/hlo/hlo.h"
#include "compiler/import/embed_files.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/resources.h"
#include "compiler/ir/rewriter.h"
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

// MLIR's verifier lets any op that it does not know end a function, and any block of such an op be
// empty. Every later step relies on a block's last op.
absl::Status CheckBlocks(mlir::ModuleOp module) {
  absl::Status status;
  module.walk([&](mlir::Block* block) {
    mlir::Operation* owner = block->getParentOp();
    if (!status.ok() || owner == module) return;
    if (block->empty()) {
      status = At(owner, InvalidArgument("it has an empty block"));
    } else if (llvm::isa<mlir::func::FuncOp>(owner) && block == &block->getParent()->back() &&
               !block->back().getName().getStringRef().ends_with(".return")) {
      status = At(owner, InvalidArgument("it does not end with a return"));
    }
  });
  return status;
}

// A few bytes of text can spell gigabytes of one value. Such a tensor is made when it is needed.
void FillHugeSplat(mlir::Operation* op) {
  constexpr int64_t kMaxSplatElements = int64_t{1} << 24;
  auto splat = op->getAttrOfType<mlir::SplatElementsAttr>("value");
  const bool is_constant =
      Is(op, "Const") || op->getName().getStringRef().starts_with("tfl.pseudo_");
  if (!is_constant || !splat || op->getNumResults() != 1) return;
  if (!llvm::isa<mlir::RankedTensorType>(splat.getType())) return;  // A vector is refused later.
  const Shape shape = *ShapeOf(splat.getType());
  const auto text = llvm::dyn_cast<mlir::DenseStringElementsAttr>(splat);
  const llvm::ArrayRef<llvm::StringRef> strings =
      text ? text.getRawStringData() : llvm::ArrayRef<llvm::StringRef>();
  const int64_t weight = strings.empty() ? 1 : 1 + std::ssize(strings.front());
  if (!shape.IsValid() || shape.num_elements() <= std::max<int64_t>(kMaxSplatElements / weight, 1))
    return;
  Rewriter rewriter(op);
  const mlir::Value sizes = rewriter.IntVector(Ints(shape.begin(), shape.end()), DType::kInt64);
  const auto scalar = mlir::RankedTensorType::get({}, splat.getElementType());
  const mlir::Value value = rewriter.Constant(text ? mlir::DenseElementsAttr::get(scalar, strings)
                                                   : splat.resizeSplat(scalar));
  rewriter.Replace(op, rewriter.Build("Fill", {sizes, value}, {}, DTypeOf(value)));
}

// A branch of a gradient's conditional returns one where only the other branch has a value.
void ReplaceFakeParam(mlir::Operation* op) {
  if (!Is(op, "FakeParam") || op->getNumResults() != 1) return;
  const mlir::Type type = op->getResult(0).getType();
  Builder builder(op);
  if (DTypeOf(type) == DType::kVariant) {
    op->replaceAllUsesWith(builder.Create("OptionalNone", {}, type));
  } else {
    const mlir::Attribute declared = op->getAttr("shape");
    llvm::SmallVector<int32_t> sizes;
    for (const int64_t size : (declared ? DecodeShape(declared) : std::nullopt).value_or(Shape{})) {
      sizes.push_back(static_cast<int32_t>(std::clamp<int64_t>(size, 0, INT32_MAX)));
    }
    op->replaceAllUsesWith(builder.Create("Empty",
                                          builder.Constant(builder.getI32TensorAttr(sizes)), type,
                                          builder.getNamedAttr("init", builder.getBoolAttr(true))));
  }
  op->erase();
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
  module.walk(FillHugeSplat);  // The next step reads constants.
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
  ExpandCombinedOps(module);
  module.walk(ReplaceFakeParam);
  if (const absl::Status status = ExposeSignatures(module, options); !status.ok()) {
    return WithUnknownOps(status, ListUnknownOps(module));
  }
  const std::string unknown_ops = ListUnknownOps(module);  // A failed step may drop some.
  TENON_RETURN_IF_ERROR(WithUnknownOps(LowerToFunctional(module), unknown_ops));
  TENON_RETURN_IF_ERROR(Prune(module, options));
  TENON_RETURN_IF_ERROR(SuggestOneSignature(CheckSupported(module), module));
  TENON_RETURN_IF_ERROR(CheckStructure(module));
  if (HasOp(module, ReadsFiles)) TENON_RETURN_IF_ERROR(EmbedFiles(module, folder, options));
  module.walk(FillHugeSplat);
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
