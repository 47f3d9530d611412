// The commands of `tenon`. docs/cli.md is their manual.
#ifndef TENON_TOOLS_TENON_COMMANDS_H_
#define TENON_TOOLS_TENON_COMMANDS_H_

#include <optional>
#include <string>
#include <variant>

#include "tenon/compiler.h"
#include "tools/tenon/options.h"

namespace tenon {

struct CompileCommand {
  ModelFlags model;
  std::string output;  // Empty prints what is emitted.
  std::optional<MlirStage> emit;
};

struct RunCommand {
  ModelFlags model;
  InputFlags inputs;
  RuntimeFlags runtime;
  std::string output;  // Empty prints the outputs.
};

struct BenchCommand {
  ModelFlags model;
  InputFlags inputs;
  RuntimeFlags runtime;
  double seconds = 2;
  bool json = false;
};

struct InspectCommand {
  ModelFlags model;
};

using Command = std::variant<CompileCommand, RunCommand, BenchCommand, InspectCommand>;

absl::Status Execute(const CompileCommand& command);
absl::Status Execute(const RunCommand& command);
absl::Status Execute(const BenchCommand& command);
absl::Status Execute(const InspectCommand& command);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_COMMANDS_H_
