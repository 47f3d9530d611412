// What `run` and `bench` work on.
#ifndef TENON_TOOLS_TENON_WORKLOAD_H_
#define TENON_TOOLS_TENON_WORKLOAD_H_

#include <string>
#include <vector>

#include "tenon/model.h"
#include "tools/tenon/model_file.h"
#include "tools/tenon/options.h"

namespace tenon {

struct LoadedFunction {
  Model model;
  const Signature* signature = nullptr;
};

// With no name, it is the model's default function.
absl::StatusOr<LoadedFunction> LoadFunction(const ModelFile& file, std::string name,
                                            const RuntimeFlags& flags);

struct Workload {
  ModelFile file;
  LoadedFunction function;
  std::vector<std::vector<Tensor>> requests;  // One for each input file, and at least one.
};

// What to do when the flags give no input at all.
enum class WithoutInputs { kNameThem, kMakeThemUp };

// The function is --function, else the one that the requests name, else the model's default.
absl::StatusOr<Workload> LoadWorkload(ModelFlags model, const InputFlags& inputs,
                                      const RuntimeFlags& runtime, WithoutInputs without_inputs);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_WORKLOAD_H_
