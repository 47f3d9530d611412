// Finds at compile time the reads that could only fail.
#include <map>

#include "compiler/check/check.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/resources.h"

namespace tenon::compiler {
namespace {

// Whether the handles are read, and go nowhere else. Any other use may set the resource, or guard
// the read as VarIsInitializedOp does.
bool IsOnlyRead(llvm::SetVector<mlir::Value>& handles, const mlir::SymbolTable& symbols) {
  bool is_read = false;
  for (size_t i = 0; i < handles.size(); ++i) {
    for (mlir::OpOperand& use : handles[i].getUses()) {
      mlir::Operation* op = use.getOwner();
      if (Is(op, "Identity")) {
        handles.insert(op->getResult(0));
      } else if (Is(op, "PartitionedCall")) {
        handles.insert(Lookup(symbols, op->getAttr("f")).getArgument(use.getOperandNumber()));
      } else if (IsAnyOf(op, {"ReadVariableOp", "ResourceGather", "ResourceGatherNd",
                              "LookupTableFindV2"})) {
        is_read = true;
      } else {
        return false;
      }
    }
  }
  return is_read;
}

}  // namespace

absl::Status CheckStateIsSet(mlir::ModuleOp module) {
  std::map<ResourceKey, llvm::SetVector<mlir::Value>> resources;
  module.walk([&](mlir::Operation* op) {
    if (IsAnyOf(op, {"VarHandleOp", "HashTableV2"})) {
      resources[ResourceKeyOf(op)].insert(op->getResult(0));
    }
  });
  const mlir::SymbolTable symbols(module);
  for (auto& [key, handles] : resources) {
    if (!IsOnlyRead(handles, symbols)) continue;
    mlir::Operation* maker = handles.front().getDefiningOp();
    if (Is(maker, "HashTableV2")) {
      return FailedPrecondition(PlaceOf(maker->getLoc()), " is a table that is read, but that ",
                                "nothing fills at load; export the graph with its initializer");
    }
    return FailedPrecondition(PlaceOf(maker->getLoc()), " is a variable that is read, but that ",
                              "nothing restores or sets; freeze the graph, or export a SavedModel");
  }
  return absl::OkStatus();
}

}  // namespace tenon::compiler
