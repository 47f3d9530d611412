#include "compiler/import/embed_files.h"

#include <map>
#include <set>

#include "compiler/import/initializers.h"
#include "compiler/import/text_table.h"
#include "compiler/ir/attributes.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/rewriter.h"
#include "compiler/notices.h"
#include "compiler/passes/passes.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tenon::compiler {
namespace {

bool IsPath(const Tensor& tensor) {
  return tensor.dtype() == DType::kString && tensor.num_elements() == 1 &&
         tensor.data<std::string_view>()->size() <= ModelFolder::kMaxPathSize;
}

class Embedder {
 public:
  Embedder(const ModelFolder& folder, const CompileOptions& options)
      : folder_(folder), options_(options) {}

  // Takes the ops in the order in which they would run, and follows the strings among their values.
  absl::Status Visit(mlir::Operation* op, bool at_load) {
    if (Is(op, "RestoreV2")) return Restore(op);
    if (Is(op, "ReadFile")) return At(op, ReadFile(op));
    if (Is(op, "InitializeTableFromTextFileV2")) return At(op, FillTable(op));
    if (at_load && Is(op, "AssignVariableOp") && op->getNumOperands() == 2) {
      const std::optional<ResourceKey> key = ResourceUsedBy(op);
      if (key) variables_[*key] = op->getOperand(1);
    } else if (Is(op, "ReadVariableOp") && op->getNumOperands() == 1 && op->getNumResults() == 1) {
      const std::optional<ResourceKey> key = ResourceUsedBy(op);
      if (key && variables_.contains(*key)) reads_[op->getResult(0)] = variables_[*key];
    }
    return absl::OkStatus();
  }

  void NoteWrite(const ResourceKey& key) { variables_.erase(key); }

  absl::Status Finish() { return checkpoint_ ? checkpoint_->VerifyTheRest() : absl::OkStatus(); }

 private:
  // A constant, or a path that is joined from constants and assets; else nothing.
  std::optional<Tensor> ValueAtLoad(mlir::Value value, int depth = 0) {
    constexpr int kMaxDepth = 64;
    value = BeforeLoops(value);
    if (IsConstant(value)) return ConstantOf(value);
    if (const auto known = values_.find(value); known != values_.end()) return known->second;
    mlir::Operation* op = value.getDefiningOp();
    if (op == nullptr || depth == kMaxDepth) return std::nullopt;
    if (const mlir::Value assigned = reads_.lookup(value)) return ValueAtLoad(assigned, depth + 1);
    if (!IsAnyOf(op, {"PlaceholderWithDefault", "StringJoin", "_AddStrings"})) return std::nullopt;
    std::vector<Tensor> inputs;
    for (mlir::Value operand : op->getOperands()) {
      std::optional<Tensor> input = ValueAtLoad(operand, depth + 1);
      if (!input || DTypeOf(operand) != DType::kString || !IsPath(*input)) return std::nullopt;
      inputs.push_back(*std::move(input));
    }
    absl::StatusOr<std::vector<Tensor>> outputs = Evaluate(op, inputs);
    if (!outputs.ok()) return std::nullopt;
    Tensor& result = (*outputs)[llvm::cast<mlir::OpResult>(value).getResultNumber()];
    if (!result.Own().ok()) return std::nullopt;
    return values_[value] = result;
  }

  absl::StatusOr<Tensor> StringsAt(mlir::Operation* op, unsigned operand, int64_t count) {
    if (operand >= op->getNumOperands()) return InvalidArgument("it has too few operands");
    std::optional<Tensor> strings = ValueAtLoad(op->getOperand(operand));
    if (!strings) {
      return Unimplemented("what it reads is not known until the model runs, and a compiled model ",
                           "opens no file");
    }
    if (strings->dtype() == DType::kString && strings->num_elements() == count) return *strings;
    return InvalidArgument("operand ", operand, " is ", *strings, " instead of ", count,
                           " strings");
  }

  absl::StatusOr<FileContents> AssetAt(mlir::Operation* op, unsigned operand) {
    TENON_ASSIGN_OR_RETURN(const Tensor path, StringsAt(op, operand, 1));
    TENON_ASSIGN_OR_RETURN(Asset asset, folder_.ReadAsset(*path.data<std::string_view>()));
    if (asset.guessed_for.empty()) return std::move(asset.contents);
    const std::string file = asset.contents->getBufferIdentifier().str();
    const std::string& first = guesses_.try_emplace(file, asset.guessed_for).first->second;
    if (first == asset.guessed_for) return std::move(asset.contents);
    return InvalidArgument("the model reads both \"", first, "\" and \"", asset.guessed_for,
                           "\", which would be the one file ", file,
                           "; put each under assets/ with the folders that tell them apart");
  }

  absl::Status Restore(mlir::Operation* op) {
    const absl::StatusOr<Tensor> prefix = StringsAt(op, 0, 1);
    const absl::StatusOr<Tensor> names = StringsAt(op, 1, op->getNumResults());
    const absl::StatusOr<Tensor> slices = StringsAt(op, 2, op->getNumResults());
    for (const auto* operand : {&prefix, &names, &slices}) {
      TENON_RETURN_IF_ERROR(At(op, operand->status()));
    }
    if (const std::string_view path = *prefix->data<std::string_view>();
        path != ModelFolder::kCheckpoint) {
      return At(op, Unimplemented("it reads \"", path,
                                  "\", but only the model's own checkpoint is supported"));
    }
    Rewriter rewriter(op);
    for (const auto [i, result] : llvm::enumerate(op->getResults())) {
      if (result.use_empty()) continue;
      if (!checkpoint_) {
        TENON_ASSIGN_OR_RETURN(checkpoint_, folder_.OpenCheckpoint());
      }
      const std::string name(names->data<std::string_view>()[i]);
      Announce(options_, Cat("Read ", name));
      TENON_ASSIGN_OR_RETURN(const Tensor value,
                             checkpoint_->Read(name, slices->data<std::string_view>()[i]));
      if (value.dtype() != DTypeOf(result)) {
        return InvalidArgument(checkpoint_->name(), ": \"", name, "\" is ", value.dtype(),
                               ", but the graph restores it as ", DTypeOf(result));
      }
      result.replaceAllUsesWith(rewriter.Constant(value));
    }
    return absl::OkStatus();
  }

  absl::Status ReadFile(mlir::Operation* op) {
    if (op->getNumResults() != 1) return InvalidArgument("it must have one result");
    TENON_ASSIGN_OR_RETURN(const FileContents file, AssetAt(op, 0));
    const std::string_view text = file->getBuffer();
    Rewriter rewriter(op);
    op->getResult(0).replaceAllUsesWith(
        rewriter.Constant(Tensor::Borrow(DType::kString, {}, &text)));
    return absl::OkStatus();
  }

  absl::Status FillTable(mlir::Operation* op) {
    TENON_ASSIGN_OR_RETURN(const FileContents file, AssetAt(op, 1));
    const std::string path = file->getBufferIdentifier().str();
    if (file->getBuffer().starts_with("\xEF\xBB\xBF") && noted_.insert(path).second) {
      Notify(options_, path +
                           " starts with a byte order mark, which is part of its first entry, "
                           "as it is in TensorFlow");
    }
    const AttributeReader attributes(op);
    TextTableFormat format{.vocab_size = attributes.Int("vocab_size", -1),
                           .offset = attributes.Int("offset", 0)};
    if (const auto delimiter = op->getAttrOfType<mlir::StringAttr>("delimiter")) {
      if (delimiter.size() != 1) return InvalidArgument("the delimiter must be one character");
      format.delimiter = delimiter.strref().front();
    }
    mlir::Operation* table = op->getOperand(0).getDefiningOp();
    if (table == nullptr) return Unimplemented("its table is chosen while the model runs");
    Rewriter rewriter(op);
    llvm::SmallVector<mlir::Value> operands = {op->getOperand(0)};
    for (const std::string side : {"key", "value"}) {
      const absl::StatusOr<Tensor> column =
          ReadColumn(file->getBuffer(), format, attributes.Int(side + "_index", INT64_MIN),
                     Attr<DType>(table, side + "_dtype"));
      if (!column.ok()) return Annotate(column.status(), path);
      operands.push_back(rewriter.Constant(*column));
    }
    rewriter.BuildOp("InitializeTableV2", operands, {}, {});
    return absl::OkStatus();
  }

  const ModelFolder& folder_;
  const CompileOptions& options_;
  std::optional<Checkpoint> checkpoint_;
  std::map<std::string, std::string> guesses_;  // For each asset, the path that it stands for.
  std::set<std::string> noted_;
  std::map<ResourceKey, mlir::Value> variables_;  // What each was last assigned.
  llvm::DenseMap<mlir::Value, mlir::Value> reads_;
  llvm::DenseMap<mlir::Value, Tensor> values_;
};

std::vector<mlir::Operation*> OpsIn(FuncOp function) {
  std::vector<mlir::Operation*> ops;
  function.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) { ops.push_back(op); });
  return ops;
}

}  // namespace

bool ReadsFiles(mlir::Operation* op) {
  // A host may have given its own meaning to one of these.
  return IsAnyOf(op, {"RestoreV2", "ReadFile", "InitializeTableFromTextFileV2"}) &&
         DefOf(op) == nullptr;
}

absl::Status EmbedFiles(mlir::ModuleOp module, const ModelFolder& folder,
                        const CompileOptions& options) {
  const std::vector<FuncOp> initializers = InitializersOf(module);
  const auto others = [&] {
    return llvm::filter_to_vector(module.getOps<FuncOp>(), [&](FuncOp function) {
      return !llvm::is_contained(initializers, function);
    });
  };
  const bool reads_while_serving = llvm::any_of(
      others(), [](FuncOp function) { return llvm::any_of(OpsIn(function), ReadsFiles); });
  if (reads_while_serving) {
    TENON_RETURN_IF_ERROR(Inline(module));
    SkipIdentities(module);
  }
  Embedder embedder(folder, options);
  std::vector<mlir::Operation*> replaced;
  const auto embed = [&](FuncOp function, bool at_load) {
    for (mlir::Operation* op : OpsIn(function)) {
      if (ReadsFiles(op)) replaced.push_back(op);
      if (!ReadsFiles(op) && !OpName(op).ends_with("VariableOp")) continue;
      TENON_RETURN_IF_ERROR(embedder.Visit(op, at_load && op->getParentOp() == function));
    }
    return absl::OkStatus();
  };
  for (FuncOp initializer : initializers) TENON_RETURN_IF_ERROR(embed(initializer, true));
  if (reads_while_serving) {
    for (FuncOp function : others()) {
      function.walk([&](mlir::Operation* op) {
        if (const auto key = FilledBy(op)) embedder.NoteWrite(*key);
      });
    }
    for (FuncOp function : others()) TENON_RETURN_IF_ERROR(embed(function, false));
  }
  for (mlir::Operation* op : replaced) {
    if (!op->use_empty()) return At(op, InvalidArgument("it has no such result"));
    op->erase();
  }
  PruneInitializers(module);  // The variables that held paths are of no more use.
  return embedder.Finish();
}

}  // namespace tenon::compiler
