#include <algorithm>
#include <iostream>
#include <vector>

#include "runtime/system/replace_file.h"
#include "tenon/trace.h"
#include "tools/tenon/bench/load_generator.h"
#include "tools/tenon/bench/profile_summary.h"
#include "tools/tenon/bench/report.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/output_files.h"
#include "tools/tenon/progress.h"
#include "tools/tenon/search_command.h"
#include "tools/tenon/workload.h"

namespace tenon {
namespace {

Measurement Measure(const BenchCommand& command, const Workload& workload) {
  const Load load = command.load.value_or(Clients{1});
  const Progress progress("Measuring " + Describe(load));
  ModelService service(workload.function.model, *workload.function.signature, workload.requests,
                       command.runtime.request);
  Machine machine;
  return LoadGenerator(service, machine, command.duration()).Measure(load);
}

struct Profiles {
  ProfileSummary summary;
  Profile last;
};

// Profiling costs time, so it has requests of its own. They go one at a time, since a batch of
// several belongs to no one's profile.
absl::StatusOr<Profiles> TakeProfiles(const BenchCommand& command, const Workload& workload) {
  const Progress progress("Profiling");
  const LoadedFunction& function = workload.function;
  const Instant start = SteadyClock::now();
  Profiles profiles;
  std::vector<Tensor> outputs;
  do {
    for (const std::vector<Tensor>& request : workload.requests) {
      profiles.last.events.clear();
      profiles.last.plan_hits = profiles.last.plan_misses = 0;
      RunOptions options = command.runtime.request.Start();
      options.profile = &profiles.last;
      TENON_RETURN_IF_ERROR(function.model.Run(*function.signature, request, outputs, options));
      profiles.summary.Add(profiles.last);
    }
  } while (SteadyClock::now() - start < command.duration() / 4);
  return profiles;
}

// `profile` may be null.
std::string Report(const BenchCommand& command, const Measurement& measurement,
                   const ProfileSummary* profile) {
  if (command.prometheus) {
    return PrometheusText(measurement.batches, command.model.path);
  }
  if (!command.json) {
    return FormatText(measurement) + (profile != nullptr ? profile->FormatText() : "");
  }
  JsonObject json = ToJson(measurement);
  if (profile != nullptr) json.Object("profile", profile->ToJson());
  return json.ToString() + '\n';
}

}  // namespace

absl::Status Execute(const BenchCommand& command) {
  TENON_RETURN_IF_ERROR(
      CheckOutputs({command.trace, command.plot}, command.model, PathsIn(command.inputs)));
  TENON_ASSIGN_OR_RETURN(
      const Workload workload,
      LoadWorkload(command.model, command.inputs, command.runtime, WithoutInputs::kMakeThemUp));
  if (command.searches()) return Search(command, workload);

  const Measurement measurement = Measure(command, workload);
  const absl::StatusOr<Profiles> profiles =
      command.profile || !command.trace.empty() ? TakeProfiles(command, workload) : Profiles{};
  std::cout << Report(command, measurement,
                      command.profile && profiles.ok() ? &profiles->summary : nullptr);
  if (profiles.ok() && !command.trace.empty()) {
    TENON_RETURN_IF_ERROR(ReplaceFile(
        command.trace, [&](ByteSink write) { return write(ChromeTrace(profiles->last)); }));
  }
  if (measurement.failures == 0) return profiles.status();
  return Annotate(measurement.first_failure, "the first of ", measurement.failures, " failures");
}

}  // namespace tenon
