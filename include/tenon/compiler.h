// Compiling models. Link tenon_compiler, which needs MLIR; loading and running do not.
//
// These functions are thread-safe. Bad input is kInvalidArgument with its place in the source, and
// ops that Tenon lacks are one kUnimplemented that lists them all.
#ifndef TENON_COMPILER_H_
#define TENON_COMPILER_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tenon/builtin_ops.h"
#include "tenon/status.h"

namespace tenon {

// What to compile: a SavedModel, a frozen GraphDef, or MLIR in TensorFlow's dialects.
struct ModelSource {
  // A SavedModel goes by its folder, its saved_model.pb, or a folder of its numbered versions.
  static ModelSource File(std::string path) { return {std::move(path), std::nullopt}; }
  // The contents of one file, which is told and called by `name`. It has no checkpoint or asset.
  static ModelSource Text(std::string contents, std::string name = "model.mlir") {
    return {std::move(name), std::move(contents)};
  }

  std::string path;
  std::optional<std::string> text;
};

struct CompileOptions {
  // False does only what lowering needs.
  bool optimize = true;

  // False optimizes, but keeps each op an op of its own. It is for measuring the interpreter.
  bool fuse = true;

  // Compiles only this signature and what it reaches. Empty means all of them.
  std::string function;

  // Picks one part, counting from 0, of a text that lines of "// -----" divide.
  std::optional<int> section;

  // The ops that the model may use. Load it with the same ones.
  const OpRegistry* ops = &BuiltinOps();

  // Picks a SavedModel's meta graph. Empty means "serve", else the one without tags, else the only
  // one.
  std::vector<std::string> tags;

  // Tensors, as "node" or "node:1", that become the inputs and the outputs, under those very names.
  // Without them a frozen graph takes its placeholders and the nodes that nothing reads.
  std::vector<std::string> feeds;
  std::vector<std::string> fetches;

  // Told what the compiler chose where the source left a choice, and each step as it begins. Both
  // are called on the caller's thread.
  std::function<void(std::string_view)> on_notice;
  std::function<void(std::string_view)> on_progress;
};

// The bytes of a .tnb. The same source and options give the same bytes.
absl::StatusOr<std::string> Compile(const ModelSource& source, const CompileOptions& options = {});

// Writes a .tnb. `output_path` is replaced in one step, so a failure leaves it as it was.
absl::Status CompileToFile(const ModelSource& source, const std::string& output_path,
                           const CompileOptions& options = {});

enum class MlirStage {
  kTf,      // Optimized, and still in the tf dialect.
  kTfMlrt,  // Cut into streams and lowered: one op for each instruction.
};

// The model as MLIR, which compiles again.
absl::StatusOr<std::string> EmitMlir(const ModelSource& source, MlirStage stage,
                                     const CompileOptions& options = {});

// The same, but written as CompileToFile writes.
absl::Status EmitMlirToFile(const ModelSource& source, MlirStage stage,
                            const std::string& output_path, const CompileOptions& options = {});

}  // namespace tenon

#endif  // TENON_COMPILER_H_
