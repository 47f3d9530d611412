#include "tools/tenon/model_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "api/text.h"
#include "compiler/compile_program.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

bool StartsLikeProgram(const std::string& path) {
  std::array<char, 8> start = {};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return LooksLikeProgram({start.data(), start.size()});
}

// Whether it is an existing graph, checkpoint or asset.
bool IsPartOfSavedModel(const fs::path& path) {
  std::error_code absent;
  for (fs::path part = fs::canonical(path, absent); part.has_relative_path();
       part = part.parent_path()) {
    for (const char* graph : {"saved_model.pb", "saved_model.pbtxt"}) {
      const fs::path name = part.filename();
      if ((name == graph || name == "variables" || name == "assets") &&
          fs::exists(part.parent_path() / graph, absent)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags) {
  const fs::path path = flags.path;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), Cat("cannot read ", flags.path));

  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  // Peeking into a pipe would take its bytes away.
  if (extension != ".tnb" && !(fs::is_regular_file(status) && StartsLikeProgram(flags.path))) {
    return ModelKind::kSource;
  }
  const CompileOptions& options = flags.compile;
  if (options.section || !options.optimize || !options.tags.empty() || !options.feeds.empty() ||
      !options.fetches.empty()) {
    return InvalidArgument(
        flags.path,
        " is already compiled, so --section, -O0, --tags, --feed and --fetch cannot apply");
  }
  return ModelKind::kCompiled;
}

CompileReporter::CompileReporter(const ModelFlags& flags) : options_(flags.compile) {
  options_.on_notice = [this](std::string_view notice) {
    const std::scoped_lock lock(mutex_);
    ClearProgress();
    std::cerr << "Note: " << Legible(notice) << '\n';
  };
  if (isatty(STDERR_FILENO) == 0) return;
  options_.on_progress = [this](std::string_view step) {
    const std::scoped_lock lock(mutex_);
    step_ = step;
  };
  ticker_ = std::thread([this] { ShowProgress(); });
}

CompileReporter::~CompileReporter() {
  if (!ticker_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    is_done_ = true;
  }
  done_.notify_one();
  ticker_.join();
}

void CompileReporter::ShowProgress() {
  constexpr size_t kMaxWidth = 60;  // A line that wraps could not be erased.
  std::unique_lock lock(mutex_);
  for (int seconds = 1; !done_.wait_for(lock, std::chrono::seconds(1), [&] { return is_done_; });
       ++seconds) {
    ClearProgress();
    std::cerr << "Compiling, " << seconds << " s: " << Legible(step_.substr(0, kMaxWidth));
    shows_progress_ = true;
  }
  ClearProgress();
}

void CompileReporter::ClearProgress() {
  if (std::exchange(shows_progress_, false)) std::cerr << "\r\033[K";
}

absl::StatusOr<ModelFile> ModelFile::Open(const ModelFlags& flags, Purpose purpose) {
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(flags));
  ModelFile file;
  file.path_ = flags.path;
  file.ops_ = flags.compile.ops;
  if (kind == ModelKind::kSource) {
    const CompileReporter reporter(flags);
    const auto compile = purpose == Purpose::kRun ? CompileOneSignature : Compile;
    TENON_ASSIGN_OR_RETURN(file.compiled_,
                           compile(ModelSource::File(flags.path), reporter.options()));
  }
  return file;
}

absl::StatusOr<Model> ModelFile::Load(const LoadOptions& options) const {
  return compiled_ ? Model::LoadFromMemory(*compiled_, options, *ops_)
                   : Model::Load(path_, options, *ops_);
}

absl::StatusOr<ProgramFile> ModelFile::Read() const {
  return compiled_ ? ReadProgram(*compiled_) : ReadProgramFile(path_);
}

absl::Status CheckOutputSparesModel(const std::string& output, const ModelFlags& flags) {
  std::error_code absent;
  if (!fs::equivalent(output, flags.path, absent) && !IsPartOfSavedModel(output))
    return absl::OkStatus();
  return InvalidArgument("the output ", output, " would overwrite the model");
}

}  // namespace tenon
