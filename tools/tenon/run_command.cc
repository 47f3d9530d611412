#include <iostream>
#include <vector>

#include "runtime/replace_file.h"
#include "tenon/trace.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"
#include "tools/tenon/workload.h"
#include "tools/tensor_files/json_output.h"
#include "tools/tensor_files/npz.h"

namespace tenon {

absl::Status Execute(const RunCommand& command) {
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(command.output, command.model));
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(command.trace, command.model));
  TENON_ASSIGN_OR_RETURN(
      const Workload workload,
      LoadWorkload(command.model, command.inputs, command.runtime, WithoutInputs::kNameThem));
  const Signature& signature = *workload.function.signature;
  Profile profile;
  RunOptions options = command.runtime.request.Start();
  if (!command.trace.empty()) options.profile = &profile;
  TENON_ASSIGN_OR_RETURN(
      std::vector<Tensor> results,
      workload.function.model.Run(signature, workload.requests.front(), options));

  std::vector<NamedTensor> outputs;
  outputs.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({signature.outputs[i].name, std::move(results[i])});
  }
  const auto write_npz = [&](ByteSink write) { return WriteNpz(outputs, write); };
  TENON_RETURN_IF_ERROR(command.output.empty() ? PrintJson(outputs, std::cout)
                                               : ReplaceFile(command.output, write_npz));
  if (command.trace.empty()) return absl::OkStatus();
  return ReplaceFile(command.trace, [&](ByteSink write) { return write(ChromeTrace(profile)); });
}

}  // namespace tenon
