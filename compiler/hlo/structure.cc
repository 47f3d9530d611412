#include "compiler/hlo/structure.h"

#include "compiler/ir/locations.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/DenseSet.h"

namespace tenon::compiler::hlo {
namespace {

// Most of these are ops that MLIR does not know.
bool IsTerminator(mlir::Operation& op) {
  const llvm::StringRef name = op.getName().stripDialect();
  return op.getNumResults() == 0 &&
         llvm::is_contained({"Yield", "assuming_yield", "fetch", "return", "return_v1", "yield"},
                            name);
}

absl::Status CheckRegions(mlir::Operation* parent, llvm::DenseSet<mlir::Value>& visible) {
  for (mlir::Region& region : parent->getRegions()) {
    if (!region.hasOneBlock() || region.front().empty() || !IsTerminator(region.front().back())) {
      return At(parent, InvalidArgument("a region is not one block that ends with a return"));
    }
    visible.insert_range(region.getArguments());
    for (mlir::Operation& op : region.front()) {
      if (!llvm::all_of(op.getOperands(), [&](mlir::Value v) { return visible.contains(v); })) {
        return At(&op, InvalidArgument("an operand is defined after it"));
      }
      if (op.getNumSuccessors() > 0) return At(&op, InvalidArgument("it cannot have successors"));
      TENON_RETURN_IF_ERROR(CheckRegions(&op, visible));
      visible.insert_range(op.getResults());
    }
    for (const mlir::Value argument : region.getArguments()) visible.erase(argument);
    for (mlir::Operation& op : region.front()) {
      for (const mlir::Value result : op.getResults()) visible.erase(result);
    }
  }
  return absl::OkStatus();
}

}  // namespace

llvm::StringRef NameOf(mlir::Operation* op) {
  const llvm::StringRef name = op->getName().getStringRef();
  const auto [dialect, rest] = name.split('.');
  return llvm::is_contained({"stablehlo", "mhlo", "chlo"}, dialect) ? rest : name;
}

bool IsHlo(mlir::Operation* op) {
  return llvm::is_contained({"stablehlo", "mhlo", "chlo", "shape", "tensor", "index", "sdy"},
                            op->getName().getDialectNamespace());
}

bool HasSupportedTypes(mlir::Operation* op) {
  const auto is_supported = [](mlir::Value value) {
    return llvm::isa<mlir::TensorType>(value.getType()) && DTypeOf(value) != DType::kInvalid &&
           RankOf(value) <= Shape::kMaxRank;
  };
  return llvm::all_of(op->getOperands(), is_supported) &&
         llvm::all_of(op->getResults(), is_supported);
}

absl::Status CheckOrder(mlir::Operation* function) {
  llvm::DenseSet<mlir::Value> visible;
  return CheckRegions(function, visible);
}

}  // namespace tenon::compiler::hlo
