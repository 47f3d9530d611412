#include "compiler/import/model_folder.h"

#include <algorithm>
#include <array>
#include <fstream>

namespace tenon::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAssets = "assets/";
constexpr std::string_view kLfsPointer = "version https://git-lfs.github.com/spec/";

absl::Status CannotRead(const std::string& path, std::error_code error) {
  const std::string message = Cat("cannot read ", path, ": ", error.message());
  return error == std::errc::no_such_file_or_directory ? NotFound(message)
                                                       : InvalidArgument(message);
}

absl::Status RefuseLfsPointer(const std::string& path, std::string_view start) {
  if (!start.starts_with(kLfsPointer)) return absl::OkStatus();
  return InvalidArgument(path,
                         " is a Git LFS pointer, not the file itself; `git lfs pull` gets that");
}

// The author may have worked on Windows.
fs::path PortablePath(std::string_view text) {
  std::string path(text);
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool IsInside(const fs::path& path, const fs::path& folder) {
  return !folder.empty() &&
         std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
             folder.end();
}

}  // namespace

absl::StatusOr<FileContents> ReadWholeFile(const std::string& path) {
  llvm::ErrorOr<FileContents> file = llvm::MemoryBuffer::getFile(path);
  if (!file) return CannotRead(path, file.getError());
  TENON_RETURN_IF_ERROR(RefuseLfsPointer(path, (*file)->getBuffer()));
  return std::move(*file);
}

absl::StatusOr<std::string> ModelFolder::AssetPathOf(std::string_view filename) {
  const fs::path path = PortablePath(filename);
  if (std::find(path.begin(), path.end(), "..") != path.end()) {
    return InvalidArgument("the asset name \"", filename, "\" leads outside the model's folder");
  }
  const bool is_absolute = path.is_absolute() || filename.find(':') != std::string_view::npos;
  return Cat(kAssets, (is_absolute ? path.filename() : path).string());
}

absl::StatusOr<FileContents> ModelFolder::ReadAsset(std::string_view path) const {
  TENON_ASSIGN_OR_RETURN(
      const std::string inner,
      AssetPathOf(path.starts_with(kAssets) ? std::string(path.substr(kAssets.size()))
                                            : PortablePath(path).filename().string()));
  absl::StatusOr<std::string> found = Locate(inner);
  if (absl::IsNotFound(found.status())) {
    // Exporters copy an asset by its file name, whatever folders its name has.
    const auto flat = Locate(Cat(kAssets, fs::path(inner).filename().string()));
    if (flat.ok()) found = flat;
  }
  TENON_RETURN_IF_ERROR(found.status());
  return ReadWholeFile(*found);
}

absl::StatusOr<Checkpoint> ModelFolder::OpenCheckpoint() const {
  return Checkpoint::Open(
      [folder = *this](const std::string& suffix) -> absl::StatusOr<BundleFile> {
        TENON_ASSIGN_OR_RETURN(const std::string path, folder.Locate(kCheckpoint + suffix));
        auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
        if (!*stream) return CannotRead(path, {errno, std::generic_category()});
        std::array<char, kLfsPointer.size()> start = {};
        stream->read(start.data(), start.size());
        stream->clear();
        TENON_RETURN_IF_ERROR(RefuseLfsPointer(path, {start.data(), start.size()}));
        return BundleFile{path, std::move(stream)};
      });
}

absl::StatusOr<std::string> ModelFolder::Locate(const std::string& inner_path) const {
  if (!graph_file_) return NotFound("the model needs ", inner_path, ", but it has no folder");
  const fs::path path = graph_file_->parent_path() / inner_path;
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) return CannotRead(path.string(), error);
  // In a cache of downloads, all of a model's files are links into one other folder.
  if (!IsInside(real, fs::canonical(fs::absolute(*graph_file_, error).parent_path(), error)) &&
      !IsInside(real, fs::canonical(*graph_file_, error).parent_path())) {
    return InvalidArgument(path.string(), " is a link that leads outside the model's folder");
  }
  if (!fs::is_regular_file(real, error)) return InvalidArgument(path.string(), " is not a file");
  return path.string();
}

}  // namespace tenon::compiler
