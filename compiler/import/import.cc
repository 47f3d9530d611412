#include "compiler/import/import.h"

#include "compiler/hlo/hlo.h"
#include "compiler/import/embed_files.h"
#include "compiler/ir/constants.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/rewriter.h"
#include "compiler/quant/quant.h"
#include "compiler/tf1/tf1.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

// A resource without a name belongs to its node. It gets one now, since inlining copies nodes.
void NameResource(mlir::Operation* op, int& unnamed) {
  if (!Declares(DefOf(op), "shared_name") || !Attr<std::string>(op, "shared_name").empty()) return;
  const auto by_node = op->getAttrOfType<mlir::BoolAttr>("use_node_name_sharing");
  std::string name = by_node && by_node.getValue() ? UserNameOf(op->getLoc()) : "";
  if (name.empty()) name = Cat("_unnamed_", unnamed++);
  op->setAttr("shared_name", mlir::StringAttr::get(op->getContext(), name));
}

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
  const Shape shape = *ShapeOf(splat.getType());
  if (!shape.IsValid() || shape.num_elements() <= kMaxSplatElements) return;
  Rewriter rewriter(op);
  const mlir::Value sizes = rewriter.IntVector(Ints(shape.begin(), shape.end()), DType::kInt64);
  const auto scalar = mlir::RankedTensorType::get({}, splat.getElementType());
  const auto text = llvm::dyn_cast<mlir::DenseStringElementsAttr>(splat);
  const mlir::Value value = rewriter.Constant(
      text ? mlir::DenseElementsAttr::get(scalar, text.getRawStringData().take_front())
           : splat.resizeSplat(scalar));
  rewriter.Replace(op, rewriter.Build("Fill", {sizes, value}, {}, DTypeOf(value)));
}

// Add also joins strings, and StringJoin broadcasts only scalars.
void JoinAddedStrings(mlir::Operation* op) {
  const auto is_text = [](mlir::Type type) { return DTypeOf(type) == DType::kString; };
  if (!Is(op, "Add") || op->getNumOperands() != 2 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), is_text) || !is_text(op->getResult(0).getType())) {
    return;
  }
  Rewriter rewriter(op);
  llvm::SmallVector<mlir::Value> parts(op->getOperands());
  if (llvm::none_of(parts,
                    [](mlir::Value part) { return IsConstant(part) && RankOf(part) == 0; })) {
    const mlir::Value shape =
        rewriter.Build("BroadcastArgs", {rewriter.Build("Shape", parts[0], {}, DType::kInt32),
                                         rewriter.Build("Shape", parts[1], {}, DType::kInt32)});
    for (mlir::Value& part : parts) part = rewriter.Build("BroadcastTo", {part, shape});
  }
  rewriter.Replace(op, rewriter.Build("StringJoin", parts));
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

absl::Status SuggestOneSignature(const absl::Status& lack, mlir::ModuleOp module) {
  const auto is_signature = [](FuncOp function) { return function.isPublic(); };
  if (lack.ok() || llvm::count_if(module.getOps<FuncOp>(), is_signature) < 2) return lack;
  return Unimplemented(lack.message(),
                       "\nA signature that needs none of this compiles alone with --function.");
}

}  // namespace

bool Declares(const OpDef* def, std::string_view name) {
  return def != nullptr && llvm::any_of(def->attributes(), [&](const AttributeDef& attribute) {
           return attribute.name == name;
         });
}

absl::Status Import(mlir::ModuleOp module, const CompileOptions& options,
                    const ModelFolder& folder) {
  Normalize(module);
  TENON_RETURN_IF_ERROR(CheckBlocks(module));
  ExpandCombinedOps(module);
  TENON_RETURN_IF_ERROR(ExpandConstants(module));
  module.walk(FillHugeSplat);  // The next step reads constants.
  TENON_RETURN_IF_ERROR(quant::LowerQuantizedAndTfl(module));
  TENON_RETURN_IF_ERROR(hlo::FlattenTypes(module));
  TENON_RETURN_IF_ERROR(ExportSignatures(module, options.function));
  RemoveUnreachableFunctions(module);
  TENON_RETURN_IF_ERROR(tf1::FunctionalizeControlFlow(module));
  RemoveUnreachableFunctions(module);  // Dead branches may have called some.
  TENON_RETURN_IF_ERROR(tf1::ConvertReferences(module));
  TENON_RETURN_IF_ERROR(tf1::ConvertTensorArrays(module));
  TENON_RETURN_IF_ERROR(hlo::UnpackCallModules(module));
  TENON_RETURN_IF_ERROR(CheckBlocks(module));
  TENON_RETURN_IF_ERROR(hlo::LowerToTf(module));
  TENON_RETURN_IF_ERROR(Prune(module, options));
  TENON_RETURN_IF_ERROR(SuggestOneSignature(CheckSupported(module), module));
  TENON_RETURN_IF_ERROR(CheckStructure(module));
  module.walk(JoinAddedStrings);
  if (HasOp(module, ReadsFiles)) TENON_RETURN_IF_ERROR(EmbedFiles(module, folder, options));
  module.walk(FillHugeSplat);
  TENON_RETURN_IF_ERROR(CheckOps(module));
  int unnamed = 0;
  module.walk([&](mlir::Operation* op) {
    if (OpName(op).empty()) return;
    NameResource(op, unnamed);
    DropUnreadAttributes(op);
  });
  return absl::OkStatus();
}

}  // namespace tenon::compiler
