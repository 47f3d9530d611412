// From arguments to a command.
#ifndef TENON_TOOLS_TENON_COMMAND_LINE_H_
#define TENON_TOOLS_TENON_COMMAND_LINE_H_

#include <variant>

#include "tools/tenon/commands.h"

namespace tenon {

enum class ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2 };

// Gives an exit status if it has printed the help, the version or what is wrong with the usage.
std::variant<Command, ExitStatus> ParseCommandLine(int argc, const char* const* argv);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_COMMAND_LINE_H_
