// Opening whatever MODEL names.
#ifndef TENON_TOOLS_TENON_MODEL_FILE_H_
#define TENON_TOOLS_TENON_MODEL_FILE_H_

#include <string>

#include "runtime/program_file.h"
#include "tenon/model.h"
#include "tools/tenon/options.h"

namespace tenon {

enum class ModelKind { kCompiled, kMlir };

// A kind of model that Tenon cannot read is an error that says what it is.
absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags);

// These compile a source first.
absl::StatusOr<Model> OpenModel(const ModelFlags& flags, const LoadOptions& options);
absl::StatusOr<ProgramFile> OpenProgram(const ModelFlags& flags);

// Refuses an `output` that would overwrite the model.
absl::Status CheckOutputSparesModel(const std::string& output, const ModelFlags& flags);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_MODEL_FILE_H_
