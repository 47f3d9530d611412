// Opening whatever MODEL names.
#ifndef TENON_TOOLS_TENON_MODEL_FILE_H_
#define TENON_TOOLS_TENON_MODEL_FILE_H_

#include <optional>
#include <string>

#include "runtime/bytecode/program_file.h"
#include "tenon/model.h"
#include "tools/tenon/options.h"
#include "tools/tenon/progress.h"

namespace tenon {

enum class ModelKind { kCompiled, kSource };

absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags);

// `options` with callbacks that show the compile's steps and notices, and need `progress`.
CompileOptions ReportingTo(Progress& progress, CompileOptions options);

// A model that is ready to load, as often as needed.
class ModelFile {
 public:
  enum class Purpose { kInspect, kRun };

  // Compiles a source: to run it, only the signature that will run.
  static absl::StatusOr<ModelFile> Open(const ModelFlags& flags, Purpose purpose);

  absl::StatusOr<Model> Load(const LoadOptions& options) const;
  absl::StatusOr<ProgramFile> Read() const;

 private:
  std::string path_;
  const OpRegistry* ops_ = nullptr;
  std::optional<std::string> compiled_;  // Without it, the path is a .tnb.
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_MODEL_FILE_H_
