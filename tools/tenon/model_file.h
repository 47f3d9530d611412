// Opening whatever MODEL names.
#ifndef TENON_TOOLS_TENON_MODEL_FILE_H_
#define TENON_TOOLS_TENON_MODEL_FILE_H_

#include <optional>
#include <string>

#include "runtime/program_file.h"
#include "tenon/model.h"
#include "tools/tenon/options.h"

namespace tenon {

enum class ModelKind { kCompiled, kMlir };

// A kind of model that Tenon cannot read is an error that says what it is.
absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags);

// A model that is ready to load, as often as needed.
class ModelFile {
 public:
  // Compiles a source.
  static absl::StatusOr<ModelFile> Open(const ModelFlags& flags);

  absl::StatusOr<Model> Load(const LoadOptions& options) const;
  absl::StatusOr<ProgramFile> Read() const;

 private:
  std::string path_;
  const OpRegistry* ops_ = nullptr;
  std::optional<std::string> compiled_;  // Without it, the path is a .tnb.
};

// Refuses an `output` that would overwrite the model.
absl::Status CheckOutputSparesModel(const std::string& output, const ModelFlags& flags);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_MODEL_FILE_H_
