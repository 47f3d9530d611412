// Compiling to a Program in memory, for callers inside the project.
#ifndef TENON_COMPILER_COMPILE_PROGRAM_H_
#define TENON_COMPILER_COMPILE_PROGRAM_H_

#include "runtime/bytecode/program.h"
#include "tenon/compiler.h"

namespace tenon {

// What Compile would serialize.
absl::StatusOr<Program> CompileProgram(const ModelSource& source,
                                       const CompileOptions& options = {});

// Like Compile, but where `options` name no signature, it takes only the default one.
absl::StatusOr<std::string> CompileOneSignature(const ModelSource& source,
                                                const CompileOptions& options);

// The signatures as the source declares them, even if it does not compile.
absl::StatusOr<std::vector<EntryPoint>> ListSignatures(const ModelSource& source,
                                                       const CompileOptions& options);

}  // namespace tenon

#endif  // TENON_COMPILER_COMPILE_PROGRAM_H_
