#include "runtime/loaded_model.h"

#include <algorithm>
#include <functional>
#include <optional>

#include "absl/cleanup/cleanup.h"
#include "runtime/catch_exceptions.h"
#include "runtime/interpreter/answer.h"
#include "runtime/interpreter/interpreter.h"
#include "runtime/interpreter/profiler.h"
#include "runtime/interpreter/request.h"
#include "runtime/system/huge_pages.h"
#include "runtime/system/machine.h"
#include "runtime/tensor_internals.h"
#include "runtime/tensor_specs.h"

namespace tenon {
namespace {

bool Fits(const Tensor& tensor, const TensorSpec& spec) {
  if (tensor.dtype() != spec.dtype) return false;
  if (!spec.shape) return true;
  if (tensor.rank() != spec.shape->rank()) return false;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (!MayBeEqual(tensor.shape()[axis], (*spec.shape)[axis])) return false;
  }
  return true;
}

// A borrowed tensor has had no check yet.
bool IsUsable(const Tensor& tensor) {
  if (!kDataTypes.contains(tensor.dtype())) return tensor.object<Object>() != nullptr;
  return tensor.shape().IsValid() && (tensor.data() != nullptr || tensor.num_elements() == 0);
}

// What to add to the error if `input` looks like one row of a batch.
std::string BatchAxisHint(const Tensor& input, const TensorSpec& spec) {
  Shape batch = {1};
  batch.Append(input.shape());
  if (!spec.shape || !MayBeEqual(batch, *spec.shape)) return "";
  return Cat("; add a first axis for the batch, to make it ", batch);
}

absl::Status RefuseInput(const Tensor& input, const TensorSpec& spec) {
  if (!Fits(input, spec)) {
    return InvalidArgument("input \"", spec.name, "\" must be ", spec.dtype, spec.shape,
                           ", but is ", input, BatchAxisHint(input, spec));
  }
  return InvalidArgument("input \"", spec.name,
                         "\" has no data, or a shape that no tensor can have");
}

absl::Status RefuseCount(const Signature& signature, size_t given) {
  return InvalidArgument("it takes ", signature.inputs.size(), " inputs (",
                         NamesOf(signature.inputs), "), but got ", given);
}

bool HoldsAnInput(const Tensor& output, std::span<const Tensor> inputs) {
  const std::less_equal<const std::byte*> at_most;
  const std::byte* end = output.data() + output.num_bytes();
  return std::ranges::any_of(inputs, [&](const Tensor& input) {
    return at_most(output.data(), input.data()) && !at_most(end, input.data());
  });
}

// Lends `function` the inputs, and gives it the old outputs whose memory it may reuse.
void Push(const LinkedFunction& function, std::span<const Tensor> inputs,
          std::vector<Tensor>& outputs, CallStack& stack) {
  Tensor* frame = stack.Push(function);
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (kHandleTypes.contains(inputs[i].dtype())) [[unlikely]] {
      frame[i] = inputs[i];
    } else {
      TensorInternals::Borrow(frame[i], inputs[i]);
    }
  }
  for (uint32_t i : function.reusable_results) {
    if (i < outputs.size() && TensorInternals::HasRecyclableBuffer(outputs[i]) &&
        !HoldsAnInput(outputs[i], inputs)) {
      frame[function.returned()[i].slot] = std::move(outputs[i]);
    }
  }
}

// Of the machine's memory, so that the rest stays for the host and for other requests.
size_t HalfOfWhatIsLeft(const Allocator& model) {
  const size_t memory = AvailableMemory();
  return (memory - std::min(memory, model.bytes_in_use())) / 2;
}

}  // namespace

absl::StatusOr<LoadedModel::Pointer> LoadedModel::Create(const Program& program,
                                                         const LoadOptions& options,
                                                         const OpRegistry& ops,
                                                         Allocator::Owner allocator) {
  if (options.threads < 0) return InvalidArgument("threads is ", options.threads);
  auto model = std::make_shared<LoadedModel>();
  model->allocator = std::move(allocator);
  model->executor = options.executor != nullptr ? options.executor : &DefaultExecutor();
  model->max_call_depth = options.max_call_depth;
  const auto linked = std::make_shared<LinkedProgram>();
  model->program = linked;
  TENON_RETURN_IF_ERROR(Link(program, ops, *linked, model->resources));
  const int cores = std::max(1, model->executor->Concurrency());
  const auto reset_workspaces = [&] {
    model->workspaces =
        std::make_shared<WorkspacePool>(linked->num_segments, std::max(cores, AvailableCores()));
  };
  reset_workspaces();
  size_t weight_bytes = 0;
  for (const Tensor& constant : program.constants) weight_bytes += constant.num_bytes();
  Entries& entries = *(model->entries_ = std::make_shared<Entries>());
  entries.max_queued = options.max_queued_requests;
  for (const EntryPoint& entry : program.entry_points) {
    entries.signatures.push_back({entry.name, entry.inputs, entry.outputs});
    for (const int64_t constant : entry.defaults) {
      entries.signatures.back().defaults.push_back(constant < 0 ? Tensor()
                                                                : program.constants[constant]);
    }
    entries.functions.push_back(&linked->functions[entry.function]);
    const bool splits = entry.rows_independent && !entry.has_side_effects &&
                        !entries.functions.back()->may_suspend &&
                        RowSplitter::Suits(entries.signatures.back());
    entries.splitters.push_back(splits ? std::make_unique<RowSplitter>(weight_bytes) : nullptr);
  }
  for (uint32_t function : program.initializers) {
    entries.initializers.emplace_back(program.functions[function].name,
                                      &linked->functions[function]);
  }
  entries.initializer_timeout = options.initializer_timeout;
  TENON_RETURN_IF_ERROR(model->Initialize());
  entries.blank_resources = model->resources.WithBlankState();
  // Only now, so that loading starts no thread. The plans so far have scratch for only one.
  reset_workspaces();
  for (const LinkedFunction& function : linked->functions) {
    for (const LinkedInstruction& instruction : function.instructions) {
      if (instruction.segment != nullptr) instruction.segment->plans.Clear();
    }
  }
  model->allocator->OnShortage([weak = std::weak_ptr(model->workspaces)] {
    if (const auto pool = weak.lock()) pool->DropIdleArenas();
  });
  model->request_memory_limit = options.request_memory_limit > 0
                                    ? options.request_memory_limit
                                    : HalfOfWhatIsLeft(*model->allocator);
  model->crew = Crew::Create(*model->executor, options.threads > 0 ? options.threads : cores);
  return model;
}

// The initializers find the shared tables full, and leave them so.
absl::StatusOr<LoadedModel::Pointer> LoadedModel::NewInstance() const {
  auto instance = std::make_shared<LoadedModel>(*this);
  instance->resources = entries_->blank_resources.WithBlankState();
  instance->request_memory_limit = SIZE_MAX;
  TENON_RETURN_IF_ERROR(instance->Initialize());
  instance->request_memory_limit = request_memory_limit;
  return instance;
}

absl::Status LoadedModel::Initialize() const {
  if (entries_->initializers.empty()) return absl::OkStatus();
  const RunOptions options{.deadline = absl::Now() + entries_->initializer_timeout};
  for (const auto& [name, function] : entries_->initializers) {
    std::vector<Tensor> none;
    absl::Status status = RunFunction(*function, {}, none, options);
    if (absl::IsDeadlineExceeded(status)) {
      status = DeadlineExceeded("the initializers ran for more than ",
                                absl::FormatDuration(entries_->initializer_timeout),
                                " (LoadOptions::initializer_timeout, or --initializer-timeout)");
    }
    if (!status.ok()) return Annotate(status, "initializer ", name);
  }
  return absl::OkStatus();
}

// Huge pages make requests up to a tenth faster, but in a virtual machine they can take 4 ms a
// megabyte to get. So neither loading nor a model that runs once waits for them.
inline void LoadedModel::NoteRequest() const {
  std::atomic<int>& requests = entries_->requests;
  if (requests.load(std::memory_order_relaxed) >= 2 || requests.fetch_add(1) != 1) return;
  const auto numbers = std::ranges::find_if(program->constants, [](const Tensor& constant) {
    return constant.dtype() != DType::kString;
  });
  if (numbers == program->constants.end()) return;
  if (const Buffer* copy_of_file = numbers->object<Buffer>()) UseHugePages(*copy_of_file);
}

inline absl::StatusOr<const LinkedFunction*> LoadedModel::Admit(
    const Signature& signature, std::span<const Tensor> inputs) const {
  const size_t index =
      (reinterpret_cast<uintptr_t>(&signature) - reinterpret_cast<uintptr_t>(signatures().data())) /
      sizeof(Signature);
  if (index >= signatures().size()) {
    return InvalidArgument("pass the model's own Signature, not a copy or another model's");
  }
  if (inputs.size() != signature.inputs.size()) return RefuseCount(signature, inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!Fits(inputs[i], signature.inputs[i]) || !IsUsable(inputs[i])) [[unlikely]] {
      return RefuseInput(inputs[i], signature.inputs[i]);
    }
  }
  NoteRequest();
  return entries_->functions[index];
}

absl::Status LoadedModel::RunFunction(const LinkedFunction& function,
                                      std::span<const Tensor> inputs, std::vector<Tensor>& outputs,
                                      const RunOptions& options, bool alone) const {
  if (function.may_suspend) {
    const auto request = MakeRef<Request>(*this, options);
    Push(function, inputs, outputs, request->root_stack());
    return request->Run(outputs);
  }
  // Nothing is shared with another thread, so no Request is needed.
  const RunLimits limits(options);
  const WorkspacePool::Lease workspace(*workspaces);
  CallStack& stack = workspace->stack();
  absl::Cleanup unwind = [&] { stack.Clear(); };
  std::optional<Profiler> profiler;
  if (options.profile != nullptr) profiler.emplace(0);
  Push(function, inputs, outputs, stack);
  Allocator* allowance = workspace->RenewAllowance(*allocator, request_memory_limit);
  Interpreter interpreter(*this, *workspace, allowance, limits, profiler ? &*profiler : nullptr);
  if (alone) interpreter.WorkAlone();
  TENON_RETURN_IF_ERROR(interpreter.Run(stack));
  if (profiler) profiler->AddTo(*options.profile);
  TENON_RETURN_IF_ERROR(Interpreter::TakeResults(stack, outputs, allowance));
  std::move(unwind).Cancel();
  return absl::OkStatus();
}

inline absl::Status LoadedModel::RunAdmitted(const Signature& signature,
                                             const LinkedFunction& function,
                                             std::span<const Tensor> inputs,
                                             std::vector<Tensor>& outputs,
                                             const RunOptions& options) const {
  RowSplitter* splitter = entries_->splitters[&signature - signatures().data()].get();
  if (splitter == nullptr || !RowSplitter::HasManyRows(inputs) || crew == nullptr ||
      options.profile != nullptr) {
    return RunFunction(function, inputs, outputs, options);
  }
  const auto run = [&](std::span<const Tensor> in, std::vector<Tensor>& out, bool alone) {
    return RunFunction(function, in, out, options, alone);
  };
  return splitter->Run(*this, run, inputs, outputs);
}

absl::Status LoadedModel::Run(const Signature& signature, std::span<const Tensor> inputs,
                              std::vector<Tensor>& outputs, const RunOptions& options) const {
  absl::Status status = CatchExceptions([&] {
    TENON_ASSIGN_OR_RETURN(const LinkedFunction* function, Admit(signature, inputs));
    return RunAdmitted(signature, *function, inputs, outputs, options);
  });
  return Vouch(signature, std::move(status), outputs);
}

void LoadedModel::RunAsync(const Signature& signature, std::vector<Tensor> inputs,
                           Model::Callback done, const RunOptions& options) const {
  // A callback that starts the next request would otherwise recurse without end.
  constexpr int kMaxNesting = 8;
  static constinit thread_local int nesting = 0;
  if (options.start_on_executor || nesting >= kMaxNesting) {
    return StartOnExecutor(signature, std::move(inputs), std::move(done), options);
  }
  ++nesting;
  StartHere(signature, std::move(inputs), std::move(done), options, /*was_queued=*/false);
  --nesting;
}

void LoadedModel::StartOnExecutor(const Signature& signature, std::vector<Tensor> inputs,
                                  Model::Callback done, const RunOptions& options) const {
  // Shared with the task, so that the callback is still here if the executor cannot take that.
  struct Queued {
    std::shared_ptr<const Engine> owner;
    absl::Status refusal;  // A Signature that is not the model's may be gone when the task runs.
    std::vector<Tensor> inputs;
    Model::Callback done;
    RunOptions options;
  };
  std::shared_ptr<Queued> queued;
  std::vector<Tensor> none;
  absl::Status status = CatchExceptions([&] {
    if (entries_->queued.fetch_add(1, std::memory_order_relaxed) >= entries_->max_queued) {
      return Unavailable(entries_->max_queued, " requests are waiting to start; try again, or ",
                         "raise LoadOptions::max_queued_requests");
    }
    queued = std::make_shared<Queued>();
    absl::Status refusal = Vouch(signature, Admit(signature, inputs).status(), none);
    *queued = {shared_from_this(), std::move(refusal), std::move(inputs), std::move(done), options};
    PostRequest([this, &signature, queued] {
      Queued call = std::move(*queued);
      entries_->queued.fetch_sub(1, std::memory_order_relaxed);
      if (!call.refusal.ok()) return Answer(std::move(call.done), std::move(call.refusal), {});
      StartHere(signature, std::move(call.inputs), std::move(call.done), call.options, true);
    });
    return absl::OkStatus();
  });
  if (status.ok()) return;
  entries_->queued.fetch_sub(1, std::memory_order_relaxed);
  if (done == nullptr) done = std::move(queued->done);
  queued = nullptr;
  inputs.clear();
  Answer(std::move(done), Vouch(signature, std::move(status), none), {});
}

void LoadedModel::StartHere(const Signature& signature, std::vector<Tensor> inputs,
                            Model::Callback done, const RunOptions& options,
                            bool was_queued) const {
  Ref<Request> request;
  std::vector<Tensor> outputs;
  absl::Status status = CatchExceptions([&] {
    TENON_ASSIGN_OR_RETURN(const LinkedFunction* function, Admit(signature, inputs));
    if (!function->may_suspend) return RunAdmitted(signature, *function, inputs, outputs, options);
    auto fresh = MakeRef<Request>(*this, options);
    std::ranges::move(inputs, fresh->root_stack().Push(*function));
    request = std::move(fresh);
    return absl::OkStatus();
  });
  if (request) return request->Start(std::move(done), &signature, was_queued);
  inputs.clear();
  status = Vouch(signature, std::move(status), outputs);
  Answer(std::move(done), std::move(status), std::move(outputs));
}

}  // namespace tenon
