// The files that lie beside a model's graph.
#ifndef TENON_COMPILER_SOURCE_MODEL_FOLDER_H_
#define TENON_COMPILER_SOURCE_MODEL_FOLDER_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "compiler/checkpoint/checkpoint.h"
#include "llvm/Support/MemoryBuffer.h"
#include "tenon/status.h"

namespace tenon::compiler {

using FileContents = std::unique_ptr<llvm::MemoryBuffer>;

// A Git LFS pointer is an error that says so.
absl::StatusOr<FileContents> ReadWholeFile(const std::string& path);

struct Asset {
  FileContents contents;  // They know their path.
  // The path that the model asked for, in one spelling. Empty if a SavedModel has that very file.
  std::string guessed_for;
};

// A model says which files it wants, so nothing outside its folder is ever read.
class ModelFolder {
 public:
  static constexpr char kCheckpoint[] = "variables/variables";
  static constexpr size_t kMaxPathSize = 4096;

  // Of a model that came from memory, and so has no files.
  ModelFolder() = default;
  explicit ModelFolder(std::filesystem::path graph_file) : graph_file_(std::move(graph_file)) {}

  // The path inside the folder of the asset that a SavedModel lists as `filename`.
  static absl::StatusOr<std::string> AssetPathOf(std::string_view filename);

  // Takes such a path, or one on the computer of the model's author, and reads the file under
  // assets/ that matches the most of its end.
  absl::StatusOr<Asset> ReadAsset(std::string_view path) const;

  absl::StatusOr<Checkpoint> OpenCheckpoint() const;

 private:
  absl::StatusOr<std::string> Locate(const std::string& inner_path) const;

  std::optional<std::filesystem::path> graph_file_;
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_SOURCE_MODEL_FOLDER_H_
