#include <cerrno>
#include <iostream>
#include <variant>

#include "runtime/catch_exceptions.h"
#include "tenon/plugin.h"
#include "tools/tenon/command_line.h"

namespace tenon {
namespace {

template <typename ChosenCommand>
absl::Status ExecuteWithPlugins(const ChosenCommand& given) {
  if constexpr (requires { given.model; }) {
    TENON_ASSIGN_OR_RETURN(const OpRegistry ops, LoadPlugins(given.model.plugins));
    ChosenCommand command = given;
    command.model.compile.ops = &ops;
    return Execute(command);
  } else {
    return Execute(given);
  }
}

absl::Status ExecuteAndFlush(const Command& command) {
  TENON_RETURN_IF_ERROR(
      std::visit([](const auto& chosen) { return ExecuteWithPlugins(chosen); }, command));
  if (!std::cout.flush()) return absl::ErrnoToStatus(errno, "cannot write to standard output");
  return absl::OkStatus();
}

ExitStatus Main(int argc, const char* const* argv) {
  const std::variant<Command, ExitStatus> parsed = ParseCommandLine(argc, argv);
  if (const auto* exit_status = std::get_if<ExitStatus>(&parsed)) return *exit_status;
  const absl::Status status =
      CatchExceptions([&] { return ExecuteAndFlush(std::get<Command>(parsed)); });
  if (status.ok()) return ExitStatus::kSuccess;
  std::cerr << absl::StatusCodeToString(status.code()) << ": " << status.message() << '\n';
  return ExitStatus::kFailure;
}

}  // namespace
}  // namespace tenon

int main(int argc, char** argv) { return static_cast<int>(tenon::Main(argc, argv)); }
