// Requests: running them, stopping them, their outputs and their threads.
#include <iterator>

#include "c_api/arguments.h"

namespace tenon::c_api {
namespace {

absl::Status ReadRequest(const tenon_model* model, const tenon_signature* signature,
                         const tenon_tensor* inputs, size_t num_inputs,
                         const tenon_run_options* options, Inputs& borrowed, RunOptions& chosen) {
  TENON_RETURN_IF_ERROR(RequireHandle(model, "model"));
  TENON_RETURN_IF_ERROR(Require(signature, "signature"));
  // The model would refuse it too, but only after reading its name.
  const std::span<const Signature> own = model->value.signatures();
  if (reinterpret_cast<uintptr_t>(signature) - reinterpret_cast<uintptr_t>(own.data()) >=
      own.size_bytes()) {
    return InvalidArgument("signature is not one of this model's");
  }
  TENON_RETURN_IF_ERROR(Read(options, chosen));
  return borrowed.Add(inputs, num_inputs, FromC(signature));
}

void Answer(absl::StatusOr<std::vector<Tensor>> tensors, tenon_callback done, void* context) {
  std::unique_ptr<tenon_outputs> outputs;
  tenon_status* const status = Guarded([&] {
    TENON_RETURN_IF_ERROR(tensors.status());
    outputs = std::make_unique<tenon_outputs>();
    outputs->value.tensors = *std::move(tensors);
    outputs->value.ListStrings();
    return absl::OkStatus();
  });
  done(context, status, status == nullptr ? outputs.release() : nullptr);
}

}  // namespace

void Outputs::ListStrings() {
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].dtype() != DType::kString) continue;
    if (strings.size() <= i) strings.resize(i + 1);
    strings[i].clear();
    for (std::string_view text : tensors[i].values<std::string_view>()) {
      strings[i].push_back({text.data(), text.size()});
    }
  }
}

void HostExecutor::Post(Task task) { post_(context_, new tenon_task(std::move(task))); }

extern "C" {

tenon_status* tenon_model_run(const tenon_model* model, const tenon_signature* signature,
                              const tenon_tensor* inputs, size_t num_inputs,
                              const tenon_run_options* options, tenon_outputs* outputs) {
  Outputs* results = nullptr;
  tenon_status* const status = Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(outputs, "outputs"));
    results = &outputs->value;
    Inputs borrowed;
    RunOptions chosen;
    TENON_RETURN_IF_ERROR(
        ReadRequest(model, signature, inputs, num_inputs, options, borrowed, chosen));
    TENON_RETURN_IF_ERROR(
        model->value.Run(FromC(signature), borrowed.tensors, results->tensors, chosen));
    results->ListStrings();
    return absl::OkStatus();
  });
  if (status != nullptr && results != nullptr) results->tensors.clear();
  return status;
}

tenon_status* tenon_model_run_async(const tenon_model* model, const tenon_signature* signature,
                                    const tenon_tensor* inputs, size_t num_inputs,
                                    const tenon_run_options* options, tenon_callback done,
                                    void* context) {
  return Guarded([&]() -> absl::Status {
    if (done == nullptr) return InvalidArgument("done is NULL");
    Inputs borrowed;
    RunOptions chosen;
    TENON_RETURN_IF_ERROR(
        ReadRequest(model, signature, inputs, num_inputs, options, borrowed, chosen));
    const Model running = model->value;  // The callback may free the handle before this returns.
    running.RunAsync(
        FromC(signature),
        {std::move_iterator(borrowed.tensors.begin()), std::move_iterator(borrowed.tensors.end())},
        [done, context, strings = std::move(borrowed.strings)](auto tensors) {
          Answer(std::move(tensors), done, context);
        },
        chosen);
    return absl::OkStatus();
  });
}

tenon_status* tenon_outputs_create(tenon_outputs** outputs) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(outputs, "outputs"));
    *outputs = new tenon_outputs();
    return absl::OkStatus();
  });
}

tenon_status* tenon_outputs_count(const tenon_outputs* outputs, size_t* count) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(outputs, "outputs"));
    TENON_RETURN_IF_ERROR(Require(count, "count"));
    *count = outputs->value.tensors.size();
    return absl::OkStatus();
  });
}

tenon_status* tenon_outputs_get(const tenon_outputs* outputs, size_t index, tenon_tensor* tensor) {
  return Guarded([&]() -> absl::Status {
    TENON_RETURN_IF_ERROR(RequireHandle(outputs, "outputs"));
    TENON_RETURN_IF_ERROR(Require(tensor, "tensor"));
    TENON_RETURN_IF_ERROR(RequireIndex(index, outputs->value.tensors.size(), "outputs"));
    const Tensor& output = outputs->value.tensors[index];
    if (!kDataTypes.contains(output.dtype())) {
      return InvalidArgument("output ", index, " is a ", output.dtype(), ", which has no elements");
    }
    *tensor = {static_cast<int32_t>(output.dtype()), output.rank(), output.shape().begin(),
               output.data(), output.num_bytes()};
    if (output.dtype() == DType::kString) tensor->data = outputs->value.strings[index].data();
    return absl::OkStatus();
  });
}

void tenon_outputs_free(tenon_outputs* outputs) { Free(outputs); }

tenon_status* tenon_canceller_create(tenon_canceller** canceller) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireResult(canceller, "canceller"));
    *canceller = new tenon_canceller();
    return absl::OkStatus();
  });
}

tenon_status* tenon_canceller_cancel(const tenon_canceller* canceller) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(canceller, "canceller"));
    CancelHandle(canceller->value).Cancel();  // A copy, since a callback may free the handle.
    return absl::OkStatus();
  });
}

void tenon_canceller_free(tenon_canceller* canceller) { Free(canceller); }

tenon_status* tenon_executor_create(tenon_post_function post, void* context, int concurrency,
                                    tenon_executor** executor) {
  return Guarded([&]() -> absl::Status {
    TENON_RETURN_IF_ERROR(RequireResult(executor, "executor"));
    if (post == nullptr) return InvalidArgument("post is NULL");
    if (concurrency < 1) return InvalidArgument("concurrency is ", concurrency);
    *executor = new tenon_executor(post, context, concurrency);
    return absl::OkStatus();
  });
}

void tenon_executor_free(tenon_executor* executor) { Free(executor); }

tenon_status* tenon_task_run(tenon_task* task) {
  return Guarded([&] {
    TENON_RETURN_IF_ERROR(RequireHandle(task, "task"));
    std::unique_ptr<tenon_task>(task)->value();
    return absl::OkStatus();
  });
}

}  // extern "C"
}  // namespace tenon::c_api
