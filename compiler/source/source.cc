#include "compiler/source/source.h"

#include <filesystem>
#include <set>

#include "compiler/dialects/tf_executor.h"
#include "compiler/graph/import_graphs.h"
#include "compiler/graph/tensor_name.h"
#include "compiler/notices.h"
#include "compiler/source/parse.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "runtime/bytecode/program_file.h"

namespace tenon::compiler {
namespace {

namespace fs = std::filesystem;

constexpr llvm::StringLiteral kUtf8ByteOrderMark = "\xEF\xBB\xBF";
constexpr char kExportFromKeras[] =
    "; load it in Keras, and call model.export(\"folder\") to get a SavedModel";
constexpr char kExport[] = "; restore it in TensorFlow, and export a SavedModel";
constexpr char kGiveFolder[] = "; give the folder that holds its saved_model.pb";

enum class Format : uint8_t { kMlir, kSavedModel, kGraphDef };

std::optional<fs::path> GraphFileIn(const fs::path& folder) {
  std::error_code absent;
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}) {
    if (fs::exists(folder / name, absent)) return folder / name;
  }
  return std::nullopt;
}

// TensorFlow Serving keeps each version of a model in a folder that its number names.
absl::StatusOr<fs::path> FindGraphFile(const fs::path& folder, const CompileOptions& options) {
  if (const std::optional<fs::path> file = GraphFileIn(folder)) return *file;
  std::optional<std::pair<uint64_t, fs::path>> newest;
  std::vector<std::string> others;
  std::error_code error;
  for (const fs::path& child : fs::directory_iterator(folder, error)) {
    const std::optional<fs::path> file = GraphFileIn(child);
    if (uint64_t version = 0; file && llvm::to_integer(child.filename().string(), version, 10)) {
      newest = std::max(newest, std::optional(std::pair(version, *file)));
    } else if (file || child.extension() == ".pb") {
      others.push_back(child.string());
    }
  }
  if (newest) {
    Notify(options, Cat("taking the highest version, ", newest->second.parent_path().string()));
    return newest->second;
  }
  if (fs::exists(folder / "model.weights.h5", error)) {
    return InvalidArgument(folder.string(), " is a Keras model", kExportFromKeras);
  }
  if (others.empty() && GraphFileIn(folder / "..")) {
    return InvalidArgument(folder.string(), " is only a part of a SavedModel", kGiveFolder);
  }
  if (others.empty() && fs::exists(folder / "checkpoint", error)) {
    return InvalidArgument(folder.string(), " holds only checkpoints of a model", kExport);
  }
  std::ranges::sort(others);
  return InvalidArgument(folder.string(), " is a folder without a saved_model.pb",
                         others.empty() ? "" : "; models inside it: " + ListOf(others));
}

absl::Status RefuseOtherFormats(const std::string& path, llvm::StringRef bytes) {
  const std::string extension = llvm::StringRef(fs::path(path).extension().string()).lower();
  const auto is = [&](const char* what, const char* advice) {
    return InvalidArgument(path, " is ", what, advice);
  };
  constexpr char kUseOriginal[] = "; give Tenon the TensorFlow SavedModel that it was made from";
  if (LooksLikeProgram(bytes)) {
    return is("already compiled", "; `tenon inspect` shows what is in it");
  }
  if (extension == ".json" || extension == ".npy" || extension == ".npz") {
    return is("not a model that Tenon reads",
              "; give a SavedModel's folder, and requests as inputs");
  }
  if (const fs::path name = fs::path(path).filename();
      name == "fingerprint.pb" || name == "keras_metadata.pb" || name == "variables.index") {
    return is("only a part of a SavedModel", kGiveFolder);
  }
  if (extension == ".keras") return is("a Keras model", kExportFromKeras);
  if (bytes.starts_with("\x89HDF") || extension == ".h5" || extension == ".hdf5") {
    return is("a Keras model in HDF5", kExportFromKeras);
  }
  if (extension == ".onnx") return is("an ONNX model", kUseOriginal);
  if (bytes.substr(4, 4) == "TFL3") return is("a TensorFlow Lite model", kUseOriginal);
  if (extension == ".pt" || extension == ".pth" || extension == ".safetensors") {
    return is("another framework's model", "; Tenon runs TensorFlow's");
  }
  if (bytes.starts_with("PK\3\4") || bytes.starts_with("\x1F\x8B") || extension == ".tar") {
    return is("an archive", "; unpack it first");
  }
  if (extension == ".meta" || extension == ".index" || extension == ".ckpt" ||
      extension.starts_with(".data-")) {
    return is("part of a checkpoint", kExport);
  }
  if (extension == ".cpb") {
    return Unimplemented(path, " is a SavedModel in chunks; export it with its large constants as ",
                         "variables, and without experimental_image_format");
  }
  return absl::OkStatus();
}

// A binary protobuf has a control character among its first tags.
bool IsText(llvm::StringRef bytes) {
  constexpr size_t kSampleSize = 4096;
  return llvm::none_of(bytes.take_front(kSampleSize), [](unsigned char c) {
    return c < ' ' && !llvm::isSpace(static_cast<char>(c));
  });
}

Format FormatOf(const std::string& path, llvm::StringRef bytes, bool is_text) {
  constexpr char kVersionTag = 0x08;
  constexpr char kNodeTag = 0x0A;
  const std::string extension = llvm::StringRef(fs::path(path).extension().string()).lower();
  if (extension == ".mlir") return Format::kMlir;
  // People give a frozen graph this name too.
  const bool is_named = fs::path(path).stem() == "saved_model";
  if (!is_text) {
    const bool is_saved = bytes.front() == kVersionTag || (is_named && bytes.front() != kNodeTag);
    return is_saved ? Format::kSavedModel : Format::kGraphDef;
  }
  // An MLIR alias starts with a # too, but then no name of a field follows.
  for (bytes = bytes.ltrim(); bytes.starts_with('#');) bytes = bytes.split('\n').second.ltrim();
  const llvm::StringRef word =
      bytes.take_while([](char c) { return llvm::isAlpha(c) || c == '_'; });
  if (word == "saved_model_schema_version" || word == "meta_graphs") return Format::kSavedModel;
  if (word == "node" || word == "library" || word == "versions") return Format::kGraphDef;
  if (is_named) return Format::kSavedModel;
  return extension == ".pb" || extension == ".pbtxt" ? Format::kGraphDef : Format::kMlir;
}

absl::Status CheckOptionsFit(Format format, const std::string& path,
                             const CompileOptions& options) {
  if (format != Format::kSavedModel && !options.tags.empty()) {
    return InvalidArgument(path, " is not a SavedModel, so --tags cannot apply");
  }
  if (format == Format::kMlir && !options.feeds.empty()) {
    return InvalidArgument(path, " is MLIR, so --feed cannot apply");
  }
  if (format != Format::kMlir && options.section) {
    return InvalidArgument(path, " is not MLIR, so --section cannot apply");
  }
  std::set<TensorName> feeds;
  for (const std::string& feed : options.feeds) {
    if (!feeds.insert(TensorName::Of(feed)).second)
      return InvalidArgument("\"", feed, "\" is fed twice");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LoadedSource> LoadSource(const ModelSource& source, const CompileOptions& options,
                                        mlir::MLIRContext& context) {
  LoadedSource loaded;
  std::string path = source.path;
  FileContents file;
  if (!source.text) {
    if (std::error_code absent; fs::is_directory(path, absent)) {
      TENON_ASSIGN_OR_RETURN(path, FindGraphFile(path, options));
    }
    Announce(options, "Read " + path);
    TENON_ASSIGN_OR_RETURN(file, ReadWholeFile(path));
    loaded.folder = ModelFolder(path);
  }
  llvm::StringRef bytes = file ? file->getBuffer() : llvm::StringRef(*source.text);
  TENON_RETURN_IF_ERROR(RefuseOtherFormats(path, bytes));
  std::string converted;
  if (const llvm::ArrayRef<char> raw(bytes.data(), bytes.size());
      llvm::hasUTF16ByteOrderMark(raw) && llvm::convertUTF16ToUTF8String(raw, converted)) {
    bytes = converted;
  }
  bytes.consume_front(kUtf8ByteOrderMark);

  const ProtoFile proto{path, bytes, IsText(bytes)};
  const Format format = FormatOf(path, bytes, proto.is_text);
  TENON_RETURN_IF_ERROR(CheckOptionsFit(format, path, options));
  if (format == Format::kMlir) {
    TENON_ASSIGN_OR_RETURN(loaded.module, Parse(bytes, path, options.section, context));
    return loaded;
  }
  loaded.is_graph = true;
  context.loadDialect<tf_executor::TfExecutorDialect>();
  loaded.module = mlir::ModuleOp::create(mlir::UnknownLoc::get(&context));
  const auto import = format == Format::kSavedModel ? ImportSavedModel : ImportFrozenGraph;
  TENON_RETURN_IF_ERROR(import(proto, options, *loaded.module));
  return loaded;
}

}  // namespace tenon::compiler
