// Lists the ops and the types that Tenon lacks, each with its places.
#include <map>

#include "compiler/check/check.h"
#include "compiler/import/embed_files.h"
#include "compiler/ir/functions.h"
#include "compiler/ir/locations.h"
#include "compiler/ir/ops.h"
#include "compiler/ir/signatures.h"
#include "compiler/ir/types.h"
#include "llvm/ADT/StringExtras.h"

namespace tenon::compiler {
namespace {

// The name under which a message lists the op; empty if Tenon has it.
std::string MissingName(mlir::Operation* op) {
  if (const auto lowered = op->getAttrOfType<mlir::StringAttr>("op");
      lowered && op->isRegistered()) {
    return FindOp(op->getContext(), lowered.strref()) == nullptr ? "tf." + lowered.str() : "";
  }
  const llvm::StringRef dialect = op->getName().getDialectNamespace();
  const bool supported =
      DefOf(op) != nullptr || ReadsFiles(op) ||
      llvm::isa<mlir::ModuleOp, FuncOp, mlir::func::ReturnOp>(op) ||
      IsAnyOf(op, {"Const", "PartitionedCall", "If", "Case", "While", "IfRegion", "CaseRegion",
                   "WhileRegion", "Yield"}) ||
      (op->isRegistered() && llvm::is_contained({"mlrt", "tf_mlrt", "tf_saved_model"}, dialect));
  return supported ? "" : op->getName().getStringRef().str();
}

bool IsSupported(mlir::Type type) {
  if (!llvm::isa<mlir::TensorType>(type)) return type.getDialect().getNamespace() == "mlrt";
  const PartialShape shape = ShapeOf(type);
  return DTypeOf(type) != DType::kInvalid && (!shape || shape->rank() <= Shape::kMaxRank);
}

std::string Summarize(const std::vector<mlir::Location>& places) {
  constexpr size_t kMaxShown = 3;
  const auto shown = llvm::ArrayRef(places).take_front(kMaxShown);
  const std::string more =
      places.size() > kMaxShown ? Cat(" and ", places.size() - kMaxShown, " more") : "";
  return llvm::join(llvm::map_range(shown, PlaceOf), ", ") + more;
}

using Places = std::map<std::string, std::vector<mlir::Location>>;

std::string List(const Places& missing) {
  std::string list;
  for (const auto& [name, places] : missing) list += Cat("\n  ", name, " at ", Summarize(places));
  return list;
}

// Whether a step of the import rewrites ops of this name.
bool IsLowered(std::string_view name) {
  return FamilyOf(name) != OpFamily::kOther || name.starts_with("Xla") || name == "NoOp";
}

}  // namespace

absl::Status CheckSupported(mlir::ModuleOp module) {
  Places missing;
  module.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation* op) {
    if (const std::string name = MissingName(op); !name.empty()) {
      missing[name].push_back(op->getLoc());
      return;
    }
    for (mlir::Type type : op->getResultTypes()) {
      if (!IsSupported(type)) missing["the type " + Spell(type)].push_back(op->getLoc());
    }
    for (mlir::Region& region : op->getRegions()) {
      for (mlir::Type type : region.getArgumentTypes()) {
        if (!IsSupported(type)) missing["the type " + Spell(type)].push_back(op->getLoc());
      }
    }
  });
  if (missing.empty()) return absl::OkStatus();
  return Unimplemented("the model uses what Tenon does not support:", List(missing));
}

std::string ListUnknownOps(mlir::ModuleOp module) {
  Places missing;
  module.walk([&](mlir::Operation* op) {
    if (OpName(op).empty()) return;
    const std::string name = MissingName(op);
    if (!name.empty() && !IsLowered(OpName(op))) missing[name].push_back(op->getLoc());
  });
  return List(missing);
}

}  // namespace tenon::compiler
