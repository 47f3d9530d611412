#include <iostream>
#include <string>

#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"

namespace tenon {
namespace {

// Gives what is to be printed, which has to wait until the progress is off the terminal.
absl::StatusOr<std::string> CompileAsAsked(const CompileCommand& command) {
  const ModelSource source = ModelSource::File(command.model.path);
  const CompileReporter reporter(command.model);
  const CompileOptions& options = reporter.options();
  if (command.emit && command.output.empty()) return EmitMlir(source, *command.emit, options);
  TENON_RETURN_IF_ERROR(command.emit
                            ? EmitMlirToFile(source, *command.emit, command.output, options)
                            : CompileToFile(source, command.output, options));
  return "";
}

}  // namespace

absl::Status Execute(const CompileCommand& command) {
  const ModelFlags& model = command.model;
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(model));
  if (kind == ModelKind::kCompiled) {
    return InvalidArgument(model.path, " is already compiled; `tenon inspect` shows what is in it");
  }
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(command.output, model));

  TENON_ASSIGN_OR_RETURN(const std::string mlir, CompileAsAsked(command));
  std::cout << mlir;
  return absl::OkStatus();
}

}  // namespace tenon
