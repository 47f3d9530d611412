#include <iostream>
#include <vector>

#include "runtime/replace_file.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"
#include "tools/tenon/workload.h"
#include "tools/tensor_files/json_output.h"
#include "tools/tensor_files/npz.h"

namespace tenon {

absl::Status Execute(const RunCommand& command) {
  TENON_RETURN_IF_ERROR(CheckOutputSparesModel(command.output, command.model));
  TENON_ASSIGN_OR_RETURN(
      const Workload workload,
      LoadWorkload(command.model, command.inputs, command.runtime.load, WithoutInputs::kNameThem));
  const Signature& signature = *workload.signature;
  TENON_ASSIGN_OR_RETURN(
      std::vector<Tensor> results,
      workload.model.Run(signature, workload.requests.front(), command.runtime.StartRequest()));

  std::vector<NamedTensor> outputs;
  outputs.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({signature.outputs[i].name, std::move(results[i])});
  }
  if (command.output.empty()) return PrintJson(outputs, std::cout);
  return ReplaceFile(command.output, [&](ByteSink write) { return WriteNpz(outputs, write); });
}

}  // namespace tenon
