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
  std::string output;  // Empty prints the outputs, or how they compare with those expected.
  std::string expect;
  double tolerance = 1e-4;
  bool check_numerics = false;
  std::string trace;
};

struct BenchCommand {
  bool searches() const { return sweep || tune; }
  // Of one measurement. A search makes many.
  Seconds duration() const {
    return Seconds(absl::ToDoubleSeconds(time.value_or(absl::Seconds(searches() ? 0.5 : 2))));
  }

  ModelFlags model;
  InputFlags inputs;
  RuntimeFlags runtime;
  std::optional<Load> load;
  std::optional<absl::Duration> time;

  bool json = false;
  bool prometheus = false;
  bool profile = false;
  std::string trace;

  bool sweep = false;
  bool tune = false;
  absl::Duration p99_target = absl::Milliseconds(10);
  std::string plot;
};

struct InspectCommand {
  ModelFlags model;
};

struct OpsCommand {
  bool markdown = false;
  std::vector<std::string> plugins;
};

using Command = std::variant<CompileCommand, RunCommand, BenchCommand, InspectCommand, OpsCommand>;

absl::Status Execute(const CompileCommand& command);
absl::Status Execute(const RunCommand& command);
absl::Status Execute(const BenchCommand& command);
absl::Status Execute(const InspectCommand& command);
absl::Status Execute(const OpsCommand& command);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_COMMANDS_H_
