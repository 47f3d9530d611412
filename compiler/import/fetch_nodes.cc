// Makes nodes anywhere in a signature, or in the functions that it calls, its outputs.
#include "compiler/dialects/tf_saved_model.h"
#include "compiler/import/import.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/rewriter.h"
#include "compiler/passes/inline.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

// Null if the function has no output of that name.
mlir::Value OutputNamed(FuncOp function, llvm::StringRef name) {
  const mlir::Attribute path = mlir::Builder(function).getStrArrayAttr({name});
  for (const auto [i, value] : llvm::enumerate(function.front().back().getOperands())) {
    if (function.getResultAttr(i, tf_saved_model::kIndexPath) == path) return value;
  }
  return nullptr;
}

absl::StatusOr<mlir::Value> NodeNamed(FuncOp function, llvm::StringRef tensor) {
  auto [name, number] = tensor.rsplit(':');
  unsigned index = 0;
  if (!llvm::to_integer(number, index, 10)) name = tensor;
  std::vector<mlir::Operation*> found;
  std::string similar;
  function.front().walk([&, name = name](mlir::Operation* op) {
    const std::string node = UserNameOf(op->getLoc());
    if (op->getNumResults() == 0) return;
    if (node == name) found.push_back(op);
    if (llvm::StringRef(node).contains_insensitive(name)) similar = node;
  });
  if (found.empty()) {
    return NotFound("there is no node \"", name.str(), "\" to fetch",
                    similar.empty() ? "" : "; one is called \"" + similar + "\"");
  }
  // One node may have become several ops, of which the last gives its results.
  mlir::Operation* op = found.back();
  if (op->getParentOp() != function) {
    return InvalidArgument("node \"", name.str(),
                           "\" is in a loop, a branch or a batch, so it cannot be fetched");
  }
  if (index >= op->getNumResults() || !kDataTypes.contains(DTypeOf(op->getResult(index)))) {
    return InvalidArgument("node \"", name.str(), "\" has no result ", index, " to fetch");
  }
  return op->getResult(index);
}

// An op that Tenon lacks must not keep anyone from looking at what comes before it.
void DropUnreadOps(FuncOp function) {
  for (mlir::Operation& op : llvm::make_early_inc_range(llvm::reverse(function.front()))) {
    const bool is_unknown = DefOf(&op) == nullptr && op.getNumResults() > 0 && op.use_empty() &&
                            op.getNumRegions() == 0 && FunctionsNamedBy(&op).empty();
    if (is_unknown || IsDead(&op)) op.erase();
  }
}

}  // namespace

absl::Status FetchNodes(mlir::ModuleOp module, const std::vector<std::string>& fetches) {
  const auto entries = llvm::to_vector(llvm::make_filter_range(
      module.getOps<FuncOp>(), [](FuncOp function) { return function.isPublic(); }));
  if (entries.size() != 1)
    return InvalidArgument("with several functions, --fetch needs --function");
  FuncOp function = entries.front();
  const bool looks_inside =
      !llvm::all_of(fetches, [&](const auto& name) { return OutputNamed(function, name); });
  if (looks_inside) InlineInto(module, {function});
  mlir::Builder builder(module);
  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<mlir::Attribute> descriptions;
  llvm::SmallSetVector<llvm::StringRef, 4> names(fetches.begin(), fetches.end());
  for (const llvm::StringRef name : names) {
    if (!values.emplace_back(OutputNamed(function, name))) {
      TENON_ASSIGN_OR_RETURN(values.back(), NodeNamed(function, name));
    }
    descriptions.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(tf_saved_model::kIndexPath, builder.getStrArrayAttr({name}))));
  }
  function.front().back().setOperands(values);
  UpdateType(function);
  function.setAllResultAttrs(descriptions);
  if (looks_inside) DropUnreadOps(function);
  RemoveUnreachableFunctions(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
