#include <iostream>
#include <string>

#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"
#include "tools/tenon/output_files.h"

namespace tenon {
namespace {

// Gives what is to be printed, which has to wait until the progress is off the terminal.
absl::StatusOr<std::string> CompileAsAsked(const CompileCommand& command) {
  const ModelSource source = ModelSource::File(command.model.path);
  Progress progress("Compiling");
  const CompileOptions options = ReportingTo(progress, command.model.compile);
  if (command.emit && command.output.empty()) return EmitMlir(source, *command.emit, options);
  TENON_RETURN_IF_ERROR(command.emit
                            ? EmitMlirToFile(source, *command.emit, command.output, options)
                            : CompileToFile(source, command.output, options));
  return "";
}

}  // namespace

absl::Status Execute(const CompileCommand& command) {
  TENON_RETURN_IF_ERROR(CheckOutputs({command.output}, command.model));
  TENON_ASSIGN_OR_RETURN(const std::string mlir, CompileAsAsked(command));
  std::cout << mlir;
  return absl::OkStatus();
}

}  // namespace tenon
