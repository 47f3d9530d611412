#include "tenon/compiler.h"

#include "absl/functional/function_ref.h"
#include "compiler/check/check.h"
#include "compiler/compile_program.h"
#include "compiler/dialects/tf.h"
#include "compiler/emit/emit_program.h"
#include "compiler/import/import.h"
#include "compiler/notices.h"
#include "compiler/pipeline.h"
#include "compiler/source/source.h"
#include "compiler/spare_model.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/IR/Diagnostics.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/catch_exceptions.h"
#include "runtime/system/replace_file.h"

namespace tenon {
namespace {

// Reads the source, and hands it to `use` while its context lives.
template <typename Result>
absl::StatusOr<Result> WithSource(
    const ModelSource& source, const CompileOptions& options,
    absl::FunctionRef<absl::StatusOr<Result>(const compiler::LoadedSource&)> use) {
  return CatchExceptions([&]() -> absl::StatusOr<Result> {
    mlir::DialectRegistry dialects;
    tf::RegisterDialects(dialects);
    mlir::MLIRContext context(dialects, mlir::MLIRContext::Threading::DISABLED);
    context.allowUnregisteredDialects();  // Their ops are listed as unsupported.
    context.printOpOnDiagnostic(false);
    context.getDiagEngine().registerHandler([](mlir::Diagnostic&) {});  // Else MLIR would print.
    context.getOrLoadDialect<tf::TfDialect>()->set_ops(*options.ops);
    TENON_ASSIGN_OR_RETURN(const compiler::LoadedSource loaded,
                           compiler::LoadSource(source, options, context));
    return use(loaded);
  });
}

enum class Signatures : uint8_t { kAsOptionsSay, kOnlyDefault };

template <typename Result>
absl::StatusOr<Result> CompileTo(MlirStage stage, const ModelSource& source, CompileOptions options,
                                 absl::StatusOr<Result> (*finish)(mlir::ModuleOp),
                                 Signatures signatures = Signatures::kAsOptionsSay) {
  return WithSource<Result>(source, options, [&](const auto& loaded) -> absl::StatusOr<Result> {
    if (signatures == Signatures::kOnlyDefault && options.function.empty()) {
      options.function = compiler::DefaultSignatureOf(*loaded.module);
    }
    TENON_RETURN_IF_ERROR(compiler::Import(*loaded.module, options, loaded.folder));
    if (loaded.is_graph) TENON_RETURN_IF_ERROR(compiler::CheckStateIsSet(*loaded.module));
    TENON_RETURN_IF_ERROR(compiler::RunPipeline(*loaded.module, stage, options));
    compiler::Announce(options, "Write the result");
    return finish(*loaded.module);
  });
}

// About how large the file is, and seldom less.
size_t EstimateSize(const Program& program) {
  constexpr size_t kBytesPerItem = 512;
  size_t bytes = (program.nodes.size() + program.constants.size()) * kBytesPerItem;
  for (const Tensor& constant : program.constants) bytes += constant.num_bytes();
  return bytes + bytes / 8;
}

absl::StatusOr<std::string> Serialize(const Program& program) {
  return CatchExceptions([&]() -> absl::StatusOr<std::string> {
    std::string bytes;
    bytes.reserve(EstimateSize(program));  // Growing would hold the weights twice more.
    TENON_RETURN_IF_ERROR(WriteProgram(program, [&](std::string_view piece) {
      bytes += piece;
      return absl::OkStatus();
    }));
    return bytes;
  });
}

absl::StatusOr<std::string> Print(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream);
  return text;
}

}  // namespace

absl::StatusOr<Program> CompileProgram(const ModelSource& source, const CompileOptions& options) {
  return CompileTo(MlirStage::kTfMlrt, source, options, compiler::EmitProgram);
}

absl::StatusOr<std::vector<EntryPoint>> ListSignatures(const ModelSource& source,
                                                       const CompileOptions& options) {
  using Entries = std::vector<EntryPoint>;
  return WithSource<Entries>(source, options, [&](const auto& loaded) -> absl::StatusOr<Entries> {
    compiler::MergeProperties(*loaded.module);
    TENON_RETURN_IF_ERROR(compiler::ExportSignatures(*loaded.module, options.function));
    return compiler::EntryPointsOf(*loaded.module);
  });
}

absl::StatusOr<std::string> Compile(const ModelSource& source, const CompileOptions& options) {
  TENON_ASSIGN_OR_RETURN(const Program program, CompileProgram(source, options));
  return Serialize(program);
}

absl::StatusOr<std::string> CompileOneSignature(const ModelSource& source,
                                                const CompileOptions& options) {
  TENON_ASSIGN_OR_RETURN(const Program program,
                         CompileTo(MlirStage::kTfMlrt, source, options, compiler::EmitProgram,
                                   Signatures::kOnlyDefault));
  return Serialize(program);
}

absl::Status CompileToFile(const ModelSource& source, const std::string& output_path,
                           const CompileOptions& options) {
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(output_path, source));
  TENON_ASSIGN_OR_RETURN(const Program program, CompileProgram(source, options));
  return ReplaceFile(output_path, [&](auto write) { return WriteProgram(program, write); });
}

absl::StatusOr<std::string> EmitMlir(const ModelSource& source, MlirStage stage,
                                     const CompileOptions& options) {
  return CompileTo(stage, source, options, Print);
}

absl::Status EmitMlirToFile(const ModelSource& source, MlirStage stage,
                            const std::string& output_path, const CompileOptions& options) {
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(output_path, source));
  TENON_ASSIGN_OR_RETURN(const std::string text, EmitMlir(source, stage, options));
  return ReplaceFile(output_path, [&](auto write) { return write(text); });
}

}  // namespace tenon
