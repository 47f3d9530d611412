// From the contents of a .tnb to a Program.
#ifndef TENON_RUNTIME_BYTECODE_PROGRAM_DECODER_H_
#define TENON_RUNTIME_BYTECODE_PROGRAM_DECODER_H_

#include <cstddef>
#include <span>

#include "runtime/bytecode/program.h"

namespace tenon {

// Trusts nothing in `metadata` or `weights`, but leaves the instructions to VerifyProgram. The
// constants point into `weights`, and hold `owner` to keep it alive.
absl::StatusOr<Program> DecodeProgram(std::span<const std::byte> metadata,
                                      std::span<const std::byte> weights, const Ref<Object>& owner,
                                      Allocator* allocator);

}  // namespace tenon

#endif  // TENON_RUNTIME_BYTECODE_PROGRAM_DECODER_H_
