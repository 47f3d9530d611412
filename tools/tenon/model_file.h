// Opening whatever MODEL names.
#ifndef TENON_TOOLS_TENON_MODEL_FILE_H_
#define TENON_TOOLS_TENON_MODEL_FILE_H_

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "runtime/program_file.h"
#include "tenon/model.h"
#include "tools/tenon/options.h"

namespace tenon {

enum class ModelKind { kCompiled, kSource };

absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags);

// Shows a compile's notices on stderr, and on a terminal also the progress of a long one.
class CompileReporter {
 public:
  explicit CompileReporter(const ModelFlags& flags);
  CompileReporter(const CompileReporter&) = delete;
  ~CompileReporter();

  // The flags' options, with callbacks that need this object.
  const CompileOptions& options() const { return options_; }

 private:
  void ShowProgress();
  void ClearProgress();

  CompileOptions options_;
  std::mutex mutex_;  // Guards stderr and the next three.
  std::string step_;
  bool shows_progress_ = false;
  bool is_done_ = false;
  std::condition_variable done_;
  std::thread ticker_;  // One step can take long.
};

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

// Refuses an `output` that would overwrite the model.
absl::Status CheckOutputSparesModel(const std::string& output, const ModelFlags& flags);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_MODEL_FILE_H_
