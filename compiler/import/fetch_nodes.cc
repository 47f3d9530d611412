// Makes nodes anywhere in a signature, or in the functions that it calls, its outputs.
#include "compiler/dialects/tf_saved_model.h"
#include "compiler/graph/tensor_name.h"
#include "compiler/import/import.h"
#include "compiler/ir/builder.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/rewriter.h"
#include "compiler/notices.h"
#include "compiler/passes/passes.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringMap.h"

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

// A probe is an Identity of a wanted tensor. Inlining copies it along with its node, so afterwards
// there is one for each time that the node runs.
constexpr llvm::StringLiteral kProbeFor = "_probe_for";
constexpr llvm::StringLiteral kProbeIn = "_probe_in";

absl::Status AddProbes(mlir::ModuleOp module, llvm::StringRef fetch) {
  const TensorName tensor = TensorName::Of(fetch);
  const std::string name(tensor.node.substr(0, tensor.node.find('@')));
  // One node may have become several ops, of which the last gives its results.
  llvm::MapVector<std::pair<mlir::Operation*, mlir::Location>, mlir::Operation*> found;
  std::string similar;
  module.walk([&](mlir::Operation* op) {
    if (op->getNumResults() == 0 || op->hasAttr(kProbeFor)) return;
    const std::string node = UserNameOf(op->getLoc());
    if (node == name) found[{op->getParentOfType<FuncOp>(), op->getLoc()}] = op;
    if (llvm::StringRef(node).contains_insensitive(name)) similar = node;
  });
  if (found.empty()) {
    return NotFound("there is no node \"", name, "\" to fetch",
                    similar.empty() ? "" : "; one is called \"" + similar + "\"");
  }
  found.remove_if([&](const auto& entry) {
    mlir::Operation* op = entry.second;
    return tensor.index >= op->getNumResults() ||
           !kDataTypes.contains(DTypeOf(op->getResult(tensor.index)));
  });
  if (found.empty()) {
    return InvalidArgument("node \"", name, "\" has no result ", tensor.index, " to fetch");
  }
  for (mlir::Operation* op : llvm::make_second_range(found)) {
    const mlir::Value value = op->getResult(tensor.index);
    Builder builder(op->getNextNode());
    mlir::Operation* probe = builder.Create("Identity", value, value.getType());
    probe->setAttr(kProbeFor, builder.getStringAttr(fetch));
    probe->setAttr(kProbeIn, op->getParentOfType<FuncOp>().getSymNameAttr());
  }
  return absl::OkStatus();
}

// "node@function" for each probe, and "node@function#2" for the second in one function.
std::vector<std::string> QualifiedNamesOf(const std::vector<mlir::Operation*>& probes,
                                          llvm::StringRef node) {
  std::vector<std::string> names;
  llvm::StringMap<int> seen;
  for (mlir::Operation* probe : probes) {
    const llvm::StringRef owner = probe->getAttrOfType<mlir::StringAttr>(kProbeIn).strref();
    const int count = ++seen[owner];
    names.push_back(Cat(node.str(), "@", owner.str(), count == 1 ? "" : Cat("#", count)));
  }
  return names;
}

absl::StatusOr<mlir::Value> ProbedValue(FuncOp function, llvm::StringRef fetch) {
  const mlir::Attribute mark = mlir::StringAttr::get(function.getContext(), fetch);
  std::vector<mlir::Operation*> probes;
  function.walk([&](mlir::Operation* op) {
    if (op->getAttr(kProbeFor) == mark) probes.push_back(op);
  });
  const TensorName tensor = TensorName::Of(fetch);
  const llvm::StringRef node = llvm::StringRef(tensor.node).split('@').first;
  const bool is_only = probes.size() == 1 && node.size() == tensor.node.size();
  const std::vector<std::string> names = QualifiedNamesOf(probes, node);
  std::vector<std::string> choices;
  for (const auto [probe, name] : llvm::zip(probes, names)) {
    if (probe->getParentOp() != function) continue;
    if (is_only || name == tensor.node) return probe->getOperand(0);
    choices.push_back(tensor.index == 0 ? name : Cat(name, ":", tensor.index));
  }
  if (choices.empty()) {
    return InvalidArgument("node \"", node.str(),
                           "\" is in a loop, a branch or a batch, so it cannot be fetched");
  }
  return InvalidArgument("\"", fetch.str(), "\" does not name one node; --fetch can be ",
                         ListOf(choices));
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
  const llvm::SmallSetVector<llvm::StringRef, 4> names(fetches.begin(), fetches.end());
  bool looks_inside = false;
  for (const llvm::StringRef name : names) {
    if (OutputNamed(function, name)) continue;
    TENON_RETURN_IF_ERROR(AddProbes(module, name));
    looks_inside = true;
  }
  if (looks_inside) InlineInto(module, {function});
  mlir::Builder builder(module);
  llvm::SmallVector<mlir::Value> values;
  llvm::SmallVector<mlir::Attribute> descriptions;
  for (const llvm::StringRef name : names) {
    if (!values.emplace_back(OutputNamed(function, name))) {
      TENON_ASSIGN_OR_RETURN(values.back(), ProbedValue(function, name));
    }
    descriptions.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(tf_saved_model::kIndexPath, builder.getStrArrayAttr({name}))));
  }
  function.front().back().setOperands(values);
  UpdateType(function);
  function.setAllResultAttrs(descriptions);
  module.walk([](mlir::Operation* op) {
    if (op->hasAttr(kProbeFor)) op->erase();
  });
  if (looks_inside) DropUnreadOps(function);
  RemoveUnreachableFunctions(module);
  return absl::OkStatus();
}

}  // namespace tenon::compiler
