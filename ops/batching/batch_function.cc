#include "ops/batching/batch_function.h"

#include <algorithm>

#include "batching/batch_request.h"
#include "batching/batch_run.h"
#include "ops/families.h"
#include "tenon/executor.h"

namespace tenon {
namespace {

using batching::MixedPriority;
using batching::PaddingPolicy;

struct BatchFunction : batching::Policy, batching::Body {
  absl::Status Init(InitContext& c) {
    TENON_RETURN_IF_ERROR(Validate());
    if (num_batched < 1 || num_batched > c.num_inputs() || c.num_outputs() == 0) {
      return InvalidArgument("needs at least one batched operand and one result");
    }
    const auto is_handle = [](DType dtype) { return kHandleTypes.contains(dtype); };
    if (std::ranges::any_of(c.input_types().first(num_batched), is_handle) ||
        std::ranges::any_of(c.output_types(), is_handle)) {
      return InvalidArgument(
          "a resource or a variant can be captured, but not batched or returned");
    }
    // The first node to name a scheduler gives it its policy.
    const std::string key = Cat("batching ", ToString(container), ToString(shared_name));
    scheduler = c.DeclareResource(shared_name.empty() ? "" : key, [&] {
      return MakeRef<batching::Scheduler>(*this, cores, batching::RunBatch, *clock);
    });
    auto* shared = c.resource(scheduler).object<batching::Scheduler>();
    if (shared == nullptr) return InvalidArgument("another kind of resource has its shared_name");
    queue = shared->DeclareQueue(
        {.container = container, .shared_name = shared_name, .queue = batching_queue});
    return absl::OkStatus();
  }

  void Start(AsyncContext c) const {
    batching::Scheduler& shared = *c.resource(scheduler).object<batching::Scheduler>();
    batching::BatchRequest::Submit(shared, queue, *this, std::move(c));
  }

  batching::Clock* clock = nullptr;
  int cores = 1;
  std::string container;
  std::string shared_name;
  std::string batching_queue;
  ResourceSlot scheduler;
  int queue = 0;
};

}  // namespace

void RegisterBatchingOps(OpRegistry& ops) {
  RegisterBatchFunction(ops, batching::Clock::Real(), DefaultExecutor().Concurrency());
}

void RegisterBatchFunction(OpRegistry& ops, batching::Clock& clock, int cores) {
  using Op = BatchFunction;
  Op prototype;
  prototype.clock = &clock;
  prototype.cores = cores;
  ops.Add("BatchFunction", "any... -> any(Tout)...", prototype)
      .With(Effects::kReads)
      .Attr("f", &Op::function)
      .Required()
      .Attr("num_batch_threads", &Op::num_batch_threads)
      .Required()
      .Attr("max_batch_size", &Op::max_batch_size)
      .Required()
      .Attr("batch_timeout_micros", &Op::batch_timeout_micros)
      .Required()
      .Attr("max_enqueued_batches", &Op::max_enqueued_batches)
      .Attr("allowed_batch_sizes", &Op::allowed_batch_sizes)
      .Attr("enable_large_batch_splitting", &Op::enable_large_batch_splitting)
      .Attr("container", &Op::container)
      .Attr("shared_name", &Op::shared_name)
      .Attr("batching_queue", &Op::batching_queue)
      .Attr("batch_padding_policy", &Op::batch_padding_policy,
            {{"PAD_UP", PaddingPolicy::kPadUp},
             {"BATCH_DOWN", PaddingPolicy::kBatchDown},
             {"MINIMIZE_TPU_COST_PER_REQUEST", PaddingPolicy::kMinimizeTpuCost}})
      .Attr("disable_padding", &Op::disable_padding)
      .Attr("low_priority_max_batch_size", &Op::low_priority_max_batch_size)
      .Attr("low_priority_batch_timeout_micros", &Op::low_priority_batch_timeout_micros)
      .Attr("low_priority_max_enqueued_batches", &Op::low_priority_max_enqueued_batches)
      .Attr("low_priority_allowed_batch_sizes", &Op::low_priority_allowed_batch_sizes)
      .Attr(
          "mixed_priority_policy", &Op::mixed_priority_policy,
          {{"low_priority_padding_with_max_batch_size", MixedPriority::kFillToMax},
           {"low_priority_padding_with_next_allowed_batch_size", MixedPriority::kFillToNextAllowed},
           {"priority_isolation", MixedPriority::kIsolate},
           {"priority_merge", MixedPriority::kMerge}})
      // The compiler adds these.
      .Attr("_num_batched", &Op::num_batched)
      .Attr("_rows_independent", &Op::rows_independent)
      .Attr("_has_side_effects", &Op::has_side_effects);
}

}  // namespace tenon
