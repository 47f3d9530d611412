// MLIR's bytecode reader trusts what it reads: it allocates whatever a count asks for, and follows
// references round in circles. This goes over an artifact first.
#ifndef TENON_COMPILER_HLO_ARTIFACT_SCREEN_H_
#define TENON_COMPILER_HLO_ARTIFACT_SCREEN_H_

#include <string_view>

#include "tenon/status.h"

namespace tenon::compiler::hlo {

// Checks every count and reference in what follows the producer's name, for bytecode of the format
// `version`. A dialect other than builtin, vhlo and sdy is kUnimplemented.
absl::Status ScreenBytecode(std::string_view sections, int version);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_ARTIFACT_SCREEN_H_
