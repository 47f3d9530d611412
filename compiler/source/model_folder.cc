#include "compiler/source/model_folder.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <vector>

#include "runtime/lfs_pointer.h"

namespace tenon::compiler {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAssets = "assets/";

absl::Status CannotRead(const std::string& path, std::error_code error) {
  const std::string message = Cat("cannot read ", path, ": ", error.message());
  const bool is_absent =
      error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
  return is_absent ? NotFound(message) : InvalidArgument(message);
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
  return Cat(kAssets, path.relative_path().string());
}

absl::StatusOr<Asset> ModelFolder::ReadAsset(std::string_view path) const {
  if (path.size() > kMaxPathSize)
    return InvalidArgument("a path cannot have ", path.size(), " bytes");
  const fs::path wanted = PortablePath(path).lexically_normal();
  const bool names_folder = wanted.string().starts_with(kAssets);
  const fs::path whole =
      names_folder ? wanted.lexically_relative("assets") : wanted.relative_path();
  std::vector<fs::path> endings;
  for (auto part = whole.end(); part != whole.begin() && *--part != "..";) {
    endings.push_back(endings.empty() ? *part : *part / endings.back());
  }
  absl::StatusOr<std::string> found = NotFound("\"", path, "\" names no file");
  // The file name alone comes last, so a failure names that.
  for (; !endings.empty(); endings.pop_back()) {
    found = Locate(Cat(kAssets, endings.back().string()));
    if (!absl::IsNotFound(found.status())) break;
  }
  TENON_RETURN_IF_ERROR(found.status());
  TENON_ASSIGN_OR_RETURN(FileContents contents, ReadWholeFile(*found));
  const bool is_listed = names_folder && endings.back() == whole && graph_file_ &&
                         graph_file_->stem() == "saved_model";
  return Asset{std::move(contents), is_listed ? "" : wanted.string()};
}

absl::StatusOr<Checkpoint> ModelFolder::OpenCheckpoint() const {
  return Checkpoint::Open(
      [folder = *this](const std::string& suffix) -> absl::StatusOr<BundleFile> {
        const absl::StatusOr<std::string> found = folder.Locate(kCheckpoint + suffix);
        if (absl::IsNotFound(found.status())) {
          return NotFound(found.status().message(),
                          "; it holds weights, so copy the SavedModel's whole folder");
        }
        TENON_ASSIGN_OR_RETURN(const std::string path, found);
        auto stream = std::make_unique<std::ifstream>(path, std::ios::binary);
        if (!*stream) return CannotRead(path, {errno, std::generic_category()});
        std::array<char, kLfsPointerStart.size()> start = {};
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
  const fs::path own = fs::canonical(fs::absolute(*graph_file_, error).parent_path(), error);
  // In a cache of downloads, all of a model's files are links into one flat folder.
  const fs::path cache = fs::canonical(*graph_file_, error).parent_path();
  if (!IsInside(real, own) && (real.parent_path() != cache || IsInside(own, cache))) {
    return InvalidArgument(path.string(),
                           " is a link that leads outside the model's folder; if you ",
                           "trust it, copy the model with `cp -rL`");
  }
  if (!fs::is_regular_file(real, error)) return InvalidArgument(path.string(), " is not a file");
  return path.string();
}

}  // namespace tenon::compiler
