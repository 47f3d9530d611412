// A look at MLIR text before the parser, which trusts it.
#ifndef TENON_COMPILER_SOURCE_SCREEN_TEXT_H_
#define TENON_COMPILER_SOURCE_SCREEN_TEXT_H_

#include <string_view>

#include "tenon/status.h"

namespace tenon::compiler {

// Refuses what would overflow the parser's stack, or take memory or time out of all proportion to
// the text. Errors start with "path:line".
absl::Status ScreenText(std::string_view text, std::string_view path);

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_SOURCE_SCREEN_TEXT_H_
