// The .tnb container. docs/bytecode.md gives its layout.
#ifndef TENON_RUNTIME_BYTECODE_PROGRAM_FILE_H_
#define TENON_RUNTIME_BYTECODE_PROGRAM_FILE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "runtime/bytecode/program.h"

namespace tenon {

inline constexpr uint32_t kFormatVersion = 1;

// Hands the file's bytes to `write`, in order and without copying the weights. Equal programs give
// equal bytes.
absl::Status WriteProgram(const Program& program,
                          absl::FunctionRef<absl::Status(std::string_view)> write);

struct ProgramFile {
  Program program;  // Verified. Its constants share one private copy of the file.
  uint32_t format_version = 0;
  uint64_t fingerprint = 0;  // The checksum of the whole file.
  size_t size = 0;
};

// A damaged file is kDataLoss. The copy counts against `allocator`, if there is one.
absl::StatusOr<ProgramFile> ReadProgram(std::string_view bytes, Allocator* allocator = nullptr);
absl::StatusOr<ProgramFile> ReadProgramFile(const std::string& path,
                                            Allocator* allocator = nullptr);

// The constants point into the file itself, which must not change while they live.
absl::StatusOr<ProgramFile> MapProgramFile(const std::string& path, Allocator* allocator = nullptr);

// Whether a file that starts with `bytes` claims to be a .tnb. Eight bytes are enough.
bool LooksLikeProgram(std::string_view bytes);

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_PROGRAM_FILE_H_
