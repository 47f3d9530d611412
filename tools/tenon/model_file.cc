#include "tools/tenon/model_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"

namespace tenon {
namespace {

namespace fs = std::filesystem;

bool StartsLikeProgram(const std::string& path) {
  std::array<char, 8> start = {};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return LooksLikeProgram({start.data(), start.size()});
}

bool IsSavedModelFolder(const fs::path& path) {
  std::error_code absent;
  return fs::exists(path / "saved_model.pb", absent) ||
         fs::exists(path / "saved_model.pbtxt", absent);
}

// TensorFlow Serving keeps each version of a model in a folder of its own.
bool HoldsSavedModel(const fs::path& path) {
  std::error_code not_a_folder;
  return IsSavedModelFolder(path) ||
         std::any_of(fs::directory_iterator(path, not_a_folder), {}, IsSavedModelFolder);
}

absl::Status NeedsConversion(const std::string& path, std::string_view kind) {
  return Unimplemented(path, " is a ", kind,
                       ", which Tenon cannot read; convert it to MLIR with tf.mlir.experimental");
}

}  // namespace

absl::StatusOr<ModelKind> IdentifyModel(const ModelFlags& flags) {
  const fs::path path = flags.path;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), Cat("cannot read ", flags.path));

  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  const bool is_proto = extension == ".pb" || extension == ".pbtxt";
  // Peeking into a pipe would take its bytes away.
  if (extension == ".tnb" || (fs::is_regular_file(status) && StartsLikeProgram(flags.path))) {
    if (flags.compile.section || !flags.compile.optimize) {
      return InvalidArgument(flags.path, " is already compiled, so --section and -O0 cannot apply");
    }
    return ModelKind::kCompiled;
  }
  if ((is_proto && path.stem() == "saved_model") || HoldsSavedModel(path)) {
    return NeedsConversion(flags.path, "SavedModel");
  }
  if (fs::is_directory(status)) return InvalidArgument(flags.path, " is a folder, not a model");
  if (is_proto) return NeedsConversion(flags.path, "GraphDef");
  return ModelKind::kMlir;
}

absl::StatusOr<ModelFile> ModelFile::Open(const ModelFlags& flags) {
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(flags));
  ModelFile file;
  file.path_ = flags.path;
  file.ops_ = flags.compile.ops;
  if (kind == ModelKind::kMlir) {
    TENON_ASSIGN_OR_RETURN(file.compiled_, Compile(ModelSource::File(flags.path), flags.compile));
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
  if (!fs::equivalent(output, flags.path, absent)) return absl::OkStatus();
  return InvalidArgument("the output ", output, " would overwrite the model");
}

}  // namespace tenon
