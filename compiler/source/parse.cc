#include "compiler/source/parse.h"

#include <vector>

#include "compiler/ir/locations.h"
#include "compiler/ir/order.h"
#include "compiler/source/screen_text.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Interfaces/CastInterfaces.h"
#include "mlir/Parser/Parser.h"

namespace tenon::compiler {
namespace {

constexpr llvm::StringLiteral kSectionMarker = "// -----";

std::vector<llvm::StringRef> SplitIntoSections(llvm::StringRef text) {
  std::vector<llvm::StringRef> sections;
  const char* start = text.begin();
  for (llvm::StringRef rest = text; !rest.empty();) {
    llvm::StringRef line;
    std::tie(line, rest) = rest.split('\n');
    if (line.trim() != kSectionMarker) continue;
    sections.emplace_back(start, line.begin() - start);
    start = line.end();
  }
  sections.emplace_back(start, text.end() - start);
  return sections;
}

absl::Status StatusOf(const mlir::Diagnostic& diagnostic) {
  constexpr size_t kMaxMessageSize = 500;  // MLIR may quote a whole constant.
  const std::string message = diagnostic.str().substr(0, kMaxMessageSize);
  const std::string place = PlaceOf(diagnostic.getLocation());
  // An op in a syntax of its own stops the parser, so it cannot wait to be listed with the others.
  const auto [before, after] = llvm::StringRef(message).split("custom op '");
  const auto [op, complaint] = after.split('\'');
  if (op.contains('.') && (complaint.starts_with(" is unknown") || before.contains("not found"))) {
    return Unimplemented(place, ": the op ", op.str(), " is unsupported");
  }
  return InvalidArgument(place, ": ", message);
}

absl::Status ScreenOp(mlir::Operation* op) {
  // The verifier of a cast asks each tensor for its shape, and crashes if one has no rank.
  const auto is_unranked = llvm::IsaPred<mlir::UnrankedTensorType>;
  if (op->getName().getDialectNamespace() == "arith" && llvm::isa<mlir::CastOpInterface>(op) &&
      (llvm::any_of(op->getOperandTypes(), is_unranked) ||
       llvm::any_of(op->getResultTypes(), is_unranked))) {
    return InvalidArgument("it needs tensors of known rank");
  }
  mlir::Operation* parent = op->getParentOp();
  if (llvm::isa<mlir::func::FuncOp, mlir::ModuleOp>(op) && parent != nullptr &&
      !llvm::isa<mlir::ModuleOp>(parent)) {
    return InvalidArgument("it cannot be inside ", parent->getName().getStringRef().str());
  }
  return CheckOperandsComeFirst(op);
}

// Refuses what MLIR's verifier would miss, or not survive.
absl::Status ScreenOps(mlir::ModuleOp module) {
  absl::Status status;
  module.walk([&](mlir::Operation* op) {
    if (status.ok()) status = At(op, ScreenOp(op));
  });
  return status;
}

absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> ParseText(llvm::StringRef text,
                                                            const std::string& path,
                                                            mlir::MLIRContext& context) {
  TENON_RETURN_IF_ERROR(ScreenText(text, path));
  absl::Status failure;
  const mlir::ScopedDiagnosticHandler handler(&context, [&](const mlir::Diagnostic& diagnostic) {
    if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error) {
      failure.Update(StatusOf(diagnostic));
    }
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, path), llvm::SMLoc());
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(
      sources, mlir::ParserConfig(&context, /*verifyAfterParse=*/false));
  TENON_RETURN_IF_ERROR(failure);
  if (!module) return InvalidArgument(path, " is not MLIR");
  TENON_RETURN_IF_ERROR(ScreenOps(*module));
  if (failed(mlir::verify(*module))) {
    return failure.ok() ? InvalidArgument(path, " is not valid MLIR") : failure;
  }
  if (!module->getOps<mlir::ModuleOp>().empty()) {
    return InvalidArgument(path, " holds more than one module");
  }
  return module;
}

}  // namespace

absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> Parse(llvm::StringRef text,
                                                        const std::string& path,
                                                        std::optional<int> section,
                                                        mlir::MLIRContext& context) {
  if (text.contains('\0')) return InvalidArgument(path, " is not MLIR text: it is binary");

  const std::vector<llvm::StringRef> sections = SplitIntoSections(text);
  if (!section) {
    auto module = ParseText(text, path, context);
    if (!absl::IsInvalidArgument(module.status()) || sections.size() == 1) return module;
    return InvalidArgument(module.status().message(), "; the file has ", sections.size(),
                           " sections, and --section picks one");
  }
  if (*section < 0 || *section >= std::ssize(sections)) {
    return InvalidArgument(path, " has no section ", *section, ": its sections are 0 to ",
                           sections.size() - 1);
  }
  const llvm::StringRef part = sections[*section];
  const std::string skipped_lines(text.take_front(part.begin() - text.begin()).count('\n'), '\n');
  return ParseText(skipped_lines + part.str(), path, context);
}

}  // namespace tenon::compiler
