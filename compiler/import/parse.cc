#include "compiler/import/parse.h"

#include <vector>

#include "compiler/ir/locations.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"

namespace tenon::compiler {
namespace {

constexpr llvm::StringLiteral kSectionMarker = "// -----";
// MLIR's parser recurses once for each open bracket.
constexpr int kMaxNesting = 256;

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

// The position of the quote that ends the string which starts at `quote`.
size_t EndOfString(llvm::StringRef text, size_t quote) {
  do {
    quote = text.find('"', quote + 1);
  } while (quote != llvm::StringRef::npos &&
           (quote - text.take_front(quote).rtrim('\\').size()) % 2 == 1);
  return quote;
}

absl::Status CheckNesting(llvm::StringRef text, const std::string& path) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"' || text.substr(i, 2) == "//") {
      i = std::min(text.size(), c == '"' ? EndOfString(text, i) : text.find('\n', i));
    } else if (text.substr(i, 2) == "->") {
      ++i;
    } else if (c == ')' || c == ']' || c == '}' || c == '>') {
      depth = std::max(0, depth - 1);
    } else if ((c == '(' || c == '[' || c == '{' || c == '<') && ++depth > kMaxNesting) {
      return InvalidArgument(path, ":", 1 + text.take_front(i).count('\n'),
                             ": brackets are nested more than ", kMaxNesting, " deep");
    }
  }
  return absl::OkStatus();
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

absl::StatusOr<mlir::OwningOpRef<mlir::ModuleOp>> ParseText(llvm::StringRef text,
                                                            const std::string& path,
                                                            mlir::MLIRContext& context) {
  TENON_RETURN_IF_ERROR(CheckNesting(text, path));
  absl::Status failure;
  const mlir::ScopedDiagnosticHandler handler(&context, [&](const mlir::Diagnostic& diagnostic) {
    if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error) {
      failure.Update(StatusOf(diagnostic));
    }
  });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, path), llvm::SMLoc());
  auto module = mlir::parseSourceFile<mlir::ModuleOp>(sources, &context);
  TENON_RETURN_IF_ERROR(failure);
  if (!module) return InvalidArgument(path, " is not MLIR");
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
