#include "compiler/ir/locations.h"

#include "llvm/Support/Path.h"
#include "llvm/Support/raw_ostream.h"

namespace tenon::compiler {
namespace {

std::string PositionOf(mlir::Location location, bool with_folder) {
  const auto position = location->findInstanceOf<mlir::FileLineColLoc>();
  if (!position) return "";
  const llvm::StringRef path = position.getFilename();
  return Cat((with_folder ? path : llvm::sys::path::filename(path)).str(), ":", position.getLine(),
             ":", position.getColumn());
}

}  // namespace

// TensorFlow writes fused["MatMul:", "dense/MatMul@function"]: the op's type, then the node.
std::string UserNameOf(mlir::Location location) {
  llvm::StringRef name;
  location->walk([&](mlir::Location part) {
    const auto named = llvm::dyn_cast<mlir::NameLoc>(part);
    if (!named || named.getName().strref().ends_with(":")) return mlir::WalkResult::advance();
    name = named.getName().strref().split('@').first;
    return mlir::WalkResult::interrupt();
  });
  return name.str();
}

std::string NodeNameOf(mlir::Location location) {
  const std::string name = UserNameOf(location);
  return name.empty() ? PositionOf(location, /*with_folder=*/false) : name;
}

std::string PlaceOf(mlir::Location location) {
  const std::string name = UserNameOf(location);
  const std::string position = PositionOf(location, /*with_folder=*/true);
  if (name.empty()) return position.empty() ? "an unknown place" : position;
  return Cat(position, position.empty() ? "" : ": ", "node \"", name, "\"");
}

absl::Status At(mlir::Operation* op, const absl::Status& status) {
  if (status.ok()) return status;
  return Annotate(status, PlaceOf(op->getLoc()), ": ", op->getName().getStringRef().str());
}

std::string Spell(mlir::Type type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

}  // namespace tenon::compiler
