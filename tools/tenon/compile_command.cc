#include <iostream>
#include <string>

#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"

namespace tenon {

absl::Status Execute(const CompileCommand& command) {
  const ModelFlags& model = command.model;
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(model));
  if (kind == ModelKind::kCompiled) {
    return InvalidArgument(model.path, " is already compiled; `tenon inspect` shows what is in it");
  }
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(command.output, model));

  const ModelSource source = ModelSource::File(model.path);
  if (!command.emit) return CompileToFile(source, command.output, model.compile);
  if (!command.output.empty()) {
    return EmitMlirToFile(source, *command.emit, command.output, model.compile);
  }
  TENON_ASSIGN_OR_RETURN(const std::string mlir, EmitMlir(source, *command.emit, model.compile));
  std::cout << mlir;
  return absl::OkStatus();
}

}  // namespace tenon
