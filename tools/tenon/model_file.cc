#include "tools/tenon/model_file.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "compiler/compile_program.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

bool StartsLikeProgram(const std::string& path) {
  std::array<char, 8> start = {};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return LooksLikeProgram({start.data(), start.size()});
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

CompileOptions ReportingTo(Progress& progress, CompileOptions options) {
  options.on_notice = [&progress](std::string_view notice) { progress.Note(notice); };
  options.on_progress = [&progress](std::string_view step) { progress.SetStep(step); };
  return options;
}

absl::StatusOr<ModelFile> ModelFile::Open(const ModelFlags& flags, Purpose purpose) {
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(flags));
  ModelFile file;
  file.path_ = flags.path;
  file.ops_ = flags.compile.ops;
  if (kind == ModelKind::kSource) {
    Progress progress("Compiling");
    const auto compile = purpose == Purpose::kRun ? CompileOneSignature : Compile;
    TENON_ASSIGN_OR_RETURN(file.compiled_, compile(ModelSource::File(flags.path),
                                                   ReportingTo(progress, flags.compile)));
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

}  // namespace tenon
