#include <iostream>
#include <vector>

#include "runtime/system/replace_file.h"
#include "tenon/trace.h"
#include "tools/tenon/commands.h"
#include "tools/tenon/model_file.h"
#include "tools/tenon/output_files.h"
#include "tools/tenon/workload.h"
#include "tools/tensor_files/comparison.h"
#include "tools/tensor_files/input_file.h"
#include "tools/tensor_files/json_output.h"
#include "tools/tensor_files/npz.h"

namespace tenon {
namespace {

absl::StatusOr<std::vector<NamedTensor>> ReadExpected(const RunCommand& command) {
  if (command.expect.empty()) return std::vector<NamedTensor>();
  TENON_ASSIGN_OR_RETURN(const InputFile file, InputFile::Read(command.expect));
  return file.Arrays();
}

// Optimizing folds and fuses nodes, after which a NaN cannot be pinned on one of the user's.
absl::StatusOr<ModelFlags> ModelToRun(const RunCommand& command) {
  ModelFlags model = command.model;
  if (!command.check_numerics) return model;
  TENON_ASSIGN_OR_RETURN(const ModelKind kind, IdentifyModel(model));
  if (kind != ModelKind::kCompiled) model.compile.optimize = false;
  return model;
}

}  // namespace

absl::Status Execute(const RunCommand& command) {
  std::vector<std::string> read = PathsIn(command.inputs);
  read.push_back(command.expect);
  TENON_RETURN_IF_ERROR(CheckOutputs({command.output, command.trace}, command.model, read));
  TENON_ASSIGN_OR_RETURN(const std::vector<NamedTensor> expected, ReadExpected(command));
  TENON_ASSIGN_OR_RETURN(const ModelFlags model, ModelToRun(command));
  TENON_ASSIGN_OR_RETURN(
      const Workload workload,
      LoadWorkload(model, command.inputs, command.runtime, WithoutInputs::kNameThem));
  const Signature& signature = *workload.function.signature;
  Profile profile;
  RunOptions options = command.runtime.request.Start();
  options.check_numerics = command.check_numerics;
  if (!command.trace.empty()) options.profile = &profile;
  TENON_ASSIGN_OR_RETURN(
      std::vector<Tensor> results,
      workload.function.model.Run(signature, workload.requests.front(), options));

  std::vector<NamedTensor> outputs;
  outputs.reserve(results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    outputs.push_back({signature.outputs[i].name, std::move(results[i])});
  }
  if (!command.output.empty()) {
    TENON_RETURN_IF_ERROR(
        ReplaceFile(command.output, [&](ByteSink write) { return WriteNpz(outputs, write); }));
  } else if (command.expect.empty()) {
    TENON_RETURN_IF_ERROR(PrintJson(outputs, std::cout));
  }
  if (!command.trace.empty()) {
    TENON_RETURN_IF_ERROR(
        ReplaceFile(command.trace, [&](ByteSink write) { return write(ChromeTrace(profile)); }));
  }
  if (command.expect.empty()) return absl::OkStatus();
  const absl::Status verdict = CompareOutputs(outputs, expected, command.tolerance, std::cout);
  return verdict.ok() ? verdict : Annotate(verdict, command.expect);
}

}  // namespace tenon
