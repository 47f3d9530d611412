// From a file to a model that is ready to serve, as LoadOptions ask.
#include <algorithm>

#include "absl/time/clock.h"
#include "api/find_signature.h"
#include "batching/host_options.h"
#include "runtime/bytecode/program_file.h"
#include "runtime/bytecode/select_outputs.h"
#include "runtime/catch_exceptions.h"
#include "runtime/loaded_model.h"
#include "runtime/system/machine.h"
#include "tenon/model.h"

namespace tenon {
namespace {

// Each selection is made from the file's own signatures, whatever the others do.
absl::Status AddSelections(std::span<const OutputSelection> selections, const OpRegistry& ops,
                           Program& program) {
  if (selections.empty()) return absl::OkStatus();
  const std::vector<EntryPoint> stored = program.entry_points;
  for (const OutputSelection& selection : selections) {
    TENON_ASSIGN_OR_RETURN(const EntryPoint* entry,
                           FindSignatureIn(std::span(stored), selection.signature));
    TENON_ASSIGN_OR_RETURN(EntryPoint selected,
                           SelectOutputs(*entry, selection.outputs, ops, program));
    if (!selection.name.empty()) selected.name = selection.name;
    const auto old = std::ranges::find(program.entry_points, selected.name, &EntryPoint::name);
    if (old == program.entry_points.end()) {
      program.entry_points.push_back(std::move(selected));
    } else if (selected.name == entry->name && old->function == entry->function) {
      *old = std::move(selected);
    } else {
      return InvalidArgument("the name \"", selected.name, "\" is taken; give each selection of ",
                             "outputs its own");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Tensor>> ZerosFor(const Signature& signature, Allocator* allocator) {
  std::vector<Tensor> zeros;
  for (const TensorSpec& spec : signature.inputs) {
    if (signature.HasDefault(zeros.size())) {
      zeros.push_back(signature.defaults[zeros.size()]);
      continue;
    }
    Shape shape;
    for (int64_t size : spec.shape.value_or(Shape{})) shape.Append(IsKnown(size) ? size : 1);
    TENON_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(spec.dtype, shape, allocator));
    if (spec.dtype != DType::kString) {
      std::fill_n(tensor.mutable_data(), tensor.num_bytes(), std::byte{0});
    }
    zeros.push_back(std::move(tensor));
  }
  return zeros;
}

absl::Status WarmUp(const LoadedModel& model, const WarmUpRequest& request, absl::Time deadline) {
  constexpr int kRuns = 3;  // To see the shapes, to record their plans, and to make the arena.
  TENON_ASSIGN_OR_RETURN(const Signature* signature,
                         FindSignatureIn(model.signatures(), request.signature));
  std::vector<Tensor> inputs = request.inputs;
  if (inputs.empty()) {
    TENON_ASSIGN_OR_RETURN(inputs, ZerosFor(*signature, model.allocator.get()));
  }
  std::vector<Tensor> outputs;
  for (int i = 0; i < kRuns; ++i) {
    TENON_RETURN_IF_ERROR(
        model.Run(*signature, inputs, outputs, {.deadline = deadline, .warm_up = true}));
  }
  return absl::OkStatus();
}

}  // namespace

class ModelLoader {
 public:
  static absl::StatusOr<Model> Load(absl::FunctionRef<absl::StatusOr<ProgramFile>(Allocator*)> read,
                                    const LoadOptions& options, const OpRegistry& ops) {
    return CatchExceptions([&]() -> absl::StatusOr<Model> {
      // With all of the memory taken, the system would kill the host before the limit was reached.
      Allocator::Owner allocator = Allocator::Create(
          options.memory_limit > 0 ? options.memory_limit : AvailableMemory() / 8 * 7);
      TENON_ASSIGN_OR_RETURN(ProgramFile file, read(allocator.get()));
      TENON_RETURN_IF_ERROR(AddSelections(options.selections, ops, file.program));
      TENON_RETURN_IF_ERROR(batching::ApplyHostOptions(options.batching, ops, file.program));
      TENON_ASSIGN_OR_RETURN(const LoadedModel::Pointer model,
                             LoadedModel::Create(file.program, options, ops, std::move(allocator)));
      if (!options.warm_up.empty()) {
        TENON_ASSIGN_OR_RETURN(const LoadedModel::Pointer rehearsal, model->NewInstance());
        for (const WarmUpRequest& request : options.warm_up) {
          const absl::Status status =
              WarmUp(*rehearsal, request, absl::Now() + options.initializer_timeout);
          if (!status.ok()) return Annotate(status, "warm-up");
        }
      }
      return Model(model);
    });
  }
};

absl::StatusOr<Model> Model::Load(const std::string& path, const LoadOptions& options,
                                  const OpRegistry& ops) {
  const auto read = [&](Allocator* allocator) {
    return options.map_file ? MapProgramFile(path, allocator) : ReadProgramFile(path, allocator);
  };
  return ModelLoader::Load(read, options, ops);
}

absl::StatusOr<Model> Model::LoadFromMemory(std::string_view bytes, const LoadOptions& options,
                                            const OpRegistry& ops) {
  const auto read = [&](Allocator* allocator) { return ReadProgram(bytes, allocator); };
  return ModelLoader::Load(read, options, ops);
}

}  // namespace tenon
