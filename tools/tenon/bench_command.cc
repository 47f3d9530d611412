#include <iostream>
#include <vector>

#include "tools/tenon/bench/load_generator.h"
#include "tools/tenon/bench/report.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/workload.h"

namespace tenon {

absl::Status Execute(const BenchCommand& command) {
  TENON_ASSIGN_OR_RETURN(const Workload workload,
                         LoadWorkload(command.model, command.inputs, command.runtime.load,
                                      WithoutInputs::kMakeThemUp));
  std::vector<Tensor> outputs;
  const auto send = [&](size_t request) {
    return workload.model.Run(*workload.signature, workload.requests[request], outputs,
                              command.runtime.StartRequest());
  };
  const Measurement measurement =
      MeasureOneClient(send, workload.requests.size(), Seconds(command.seconds));

  std::cout << (command.json ? FormatJson(measurement) : FormatText(measurement));
  if (measurement.failures == 0) return absl::OkStatus();
  return Annotate(measurement.first_failure, "the first of ", measurement.failures, " failures");
}

}  // namespace tenon
