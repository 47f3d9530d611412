#include "tools/tenon/workload.h"

#include <iomanip>
#include <iostream>
#include <optional>
#include <span>
#include <string>

#include "tools/tenon/bench/made_up_inputs.h"
#include "tools/tensor_files/input_file.h"

namespace tenon {
namespace {

absl::StatusOr<std::string> FunctionNamedBy(std::span<const InputFile> files) {
  std::string function;
  for (const InputFile& file : files) {
    if (function.empty()) function = file.function();
    if (!file.function().empty() && file.function() != function) {
      return InvalidArgument("the requests name both ", std::quoted(function), " and ",
                             std::quoted(file.function()), "; choose one with --function");
    }
  }
  return function;
}

// `file` may be null.
absl::StatusOr<std::vector<Tensor>> Gather(const Signature& signature, const InputFile* file,
                                           std::span<const std::string> assignments,
                                           const LazyFeatureTypes& feature_types) {
  RequestInputs request(signature, feature_types);
  if (file != nullptr) TENON_RETURN_IF_ERROR(file->AddTo(request));
  for (const std::string& assignment : assignments) {
    TENON_RETURN_IF_ERROR(AddAssignment(assignment, request));
  }
  return std::move(request).Finish();
}

absl::StatusOr<std::vector<Tensor>> MakeUpAndTell(const Signature& signature) {
  TENON_ASSIGN_OR_RETURN(std::vector<Tensor> inputs, MakeUpInputs(signature));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (signature.HasDefault(i)) continue;
    std::cerr << "Made up the input " << signature.inputs[i].name << ": " << inputs[i] << '\n';
  }
  return inputs;
}

}  // namespace

absl::StatusOr<LoadedFunction> LoadFunction(const ModelFile& file, std::string name,
                                            const RuntimeFlags& flags) {
  if (name.empty() && flags.batching.whole) {
    // Only a loaded model knows its default function, and batching has to name it.
    TENON_ASSIGN_OR_RETURN(const LoadedFunction plain, LoadFunction(file, name, {flags.load}));
    name = plain.signature->name;
  }
  LoadOptions options = flags.load;
  TENON_ASSIGN_OR_RETURN(options.batching, flags.batching.ToOptions(name));
  TENON_ASSIGN_OR_RETURN(Model model, file.Load(options));
  TENON_ASSIGN_OR_RETURN(const Signature* signature, model.FindSignature(name));
  return LoadedFunction{std::move(model), signature};
}

absl::StatusOr<Workload> LoadWorkload(ModelFlags model, const InputFlags& inputs,
                                      const RuntimeFlags& runtime, WithoutInputs without_inputs) {
  // The files come first: they can name the function, and compiling is the slower way to fail.
  std::vector<InputFile> files;
  for (const std::string& path : inputs.files) {
    TENON_ASSIGN_OR_RETURN(InputFile file, InputFile::Read(path));
    files.push_back(std::move(file));
  }
  std::string& function = model.compile.function;
  if (function.empty()) {
    TENON_ASSIGN_OR_RETURN(function, FunctionNamedBy(files));
  }
  TENON_ASSIGN_OR_RETURN(ModelFile model_file, ModelFile::Open(model, ModelFile::Purpose::kRun));
  TENON_ASSIGN_OR_RETURN(LoadedFunction loaded, LoadFunction(model_file, function, runtime));
  const Signature* signature = loaded.signature;

  std::optional<FeatureTypes> found;
  const LazyFeatureTypes feature_types = [&] {
    if (!found) {
      const absl::StatusOr<ProgramFile> read = model_file.Read();
      found = read.ok() ? FeatureTypesOf(read->program) : FeatureTypes();
    }
    return *found;
  };
  std::vector<std::vector<Tensor>> requests;
  for (const InputFile& file : files) {
    TENON_ASSIGN_OR_RETURN(requests.emplace_back(),
                           Gather(*signature, &file, inputs.assignments, feature_types));
  }
  if (files.empty()) {
    const bool make_up = inputs.assignments.empty() && without_inputs == WithoutInputs::kMakeThemUp;
    TENON_ASSIGN_OR_RETURN(requests.emplace_back(),
                           make_up
                               ? MakeUpAndTell(*signature)
                               : Gather(*signature, nullptr, inputs.assignments, feature_types));
  }
  return Workload{std::move(model_file), std::move(loaded), std::move(requests)};
}

}  // namespace tenon
