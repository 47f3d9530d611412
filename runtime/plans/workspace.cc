#include "runtime/plans/workspace.h"

#include <algorithm>

#include "absl/cleanup/cleanup.h"
#include "runtime/interpreter/check_numerics.h"
#include "runtime/interpreter/profiler.h"
#include "runtime/op_runner.h"
#include "runtime/plans/plan_recorder.h"
#include "runtime/system/huge_pages.h"

namespace tenon {

absl::Status Workspace::RunOtherShapes(const Segment& segment, Tensor* frame,
                                       OpEnvironment& environment) {
  const std::optional<uint64_t> hash = PlanKey::Hash(segment, frame);
  if (!hash || environment.checks_numerics())
    return RunOpByOp(segment, frame, environment, nullptr);
  Ref<Plan>& recent = recent_plans_[segment.id];
  if (Ref<Plan> plan = segment.plans.Find(*hash); plan && plan->Matches(frame)) {
    recent = std::move(plan);
    return Replay(*recent, segment, frame, environment);
  }
  if (!segment.plans.ShouldRecord(*hash)) return RunOpByOp(segment, frame, environment, nullptr);

  PlanRecorder recorder(segment, frame);
  TENON_RETURN_IF_ERROR(RunOpByOp(segment, frame, environment, &recorder));
  recent = recorder.Finish();
  segment.plans.Insert(*hash, recent);
  return absl::OkStatus();
}

absl::Status Workspace::Replay(const Plan& plan, const Segment& segment, Tensor* frame,
                               OpEnvironment& environment) {
  arena_needed_ = std::max(arena_needed_, plan.arena_bytes());
  if (!arena_ || arena_->size() < plan.arena_bytes()) [[unlikely]] {
    arena_ = {};
    // The slack spares a growing cache a new arena on every trip.
    arena_ = Buffer::AllocateLasting(plan.arena_bytes() / 8 * 9 + 8, environment.allocator());
    if (!arena_) return RunOpByOp(segment, frame, environment, nullptr);  // That may need less.
    UseHugePages(*arena_);
  }
  if (bases_.size() < Plan::NumBases(segment)) [[unlikely]]
    bases_.resize(Plan::NumBases(segment));
  if (Profiler* profiler = environment.profiler()) profiler->CountPlan(true);
  absl::Status status = plan.Replay(frame, arena_->data(), bases_.data(), environment);
  if (status.ok() || !absl::IsResourceExhausted(status)) [[likely]]
    return status;
  // A plan holds its arena and all its outputs at once. Op by op, the same work may fit.
  arena_ = {};
  for (const Segment::Output& output : segment.outputs) frame[output.slot].Reset();
  const bool gave_an_input_away = std::ranges::any_of(
      segment.inputs,
      [&](const Segment::Input& input) { return frame[input.slot].dtype() == DType::kInvalid; });
  return gave_an_input_away ? status : RunOpByOp(segment, frame, environment, nullptr);
}

absl::Status Workspace::RunOpByOp(const Segment& segment, Tensor* frame, OpEnvironment& environment,
                                  PlanRecorder* recorder) {
  Profiler* profiler = environment.profiler();
  if (profiler != nullptr) profiler->CountPlan(false);
  if (temporaries_.size() < segment.num_values) {
    values_.resize(segment.num_values);
    temporaries_.resize(segment.num_values);
  }
  for (uint32_t i = 0; i < segment.num_values; ++i) values_[i] = &temporaries_[i];
  for (const Segment::Input& input : segment.inputs) values_[input.value] = &frame[input.slot];
  for (const Segment::Output& output : segment.outputs) values_[output.value] = &frame[output.slot];
  for (const Segment::Constant& constant : segment.constants) {
    values_[constant.value] = const_cast<Tensor*>(constant.tensor);  // It never expires or dies.
  }
  absl::Cleanup drop_temporaries = [&] { std::ranges::for_each(temporaries_, &Tensor::Reset); };

  OpRunner runner(environment, recorder);
  for (const Segment::Op& op : segment.ops) {
    const BoundOp& bound = *op.node->op;
    operands_.clear();
    for (uint32_t input : op.inputs) operands_.push_back(values_[input]);
    Tensor* const* results = values_.data() + op.first_output;
    std::optional<NumericsCheck> numerics;
    if (environment.checks_numerics()) [[unlikely]]
      numerics.emplace(operands_);
    if (profiler != nullptr) profiler->BeginNode();
    absl::Status status = runner.RunPlanned(
        [&bound](PrepareContext& context) { return bound.Prepare(context); },
        {bound.types(), operands_.data(), op.knowledge.data(), op.expiring.get(), results});
    if (numerics && status.ok()) [[unlikely]] {
      status = numerics->Judge({results, bound.types().output_types().size()});
    }
    if (!status.ok()) [[unlikely]]
      return op.node->Blame(status, operands_);
    if (profiler != nullptr) profiler->EndNode(*op.node, runner.last_flops());
    if (recorder != nullptr) recorder->Ran(results);
    for (uint32_t value : op.dying) values_[value]->Reset();
  }
  std::move(drop_temporaries).Cancel();
  return absl::OkStatus();
}

void Workspace::ReviewArena() {
  constexpr int kLeasesPerReview = 256;
  if (++leases_since_review_ < kLeasesPerReview) return;
  if (arena_needed_ < arena_->size() / 4) arena_ = {};
  arena_needed_ = 0;
  leases_since_review_ = 0;
}

// Twice the cores, since a thread can lose its core in mid-request.
WorkspacePool::WorkspacePool(size_t num_segments, int cores)
    : num_segments_(num_segments), entries_(2 * static_cast<size_t>(cores) + 2) {}

void WorkspacePool::DropIdleArenas() {
  for (Entry& entry : entries_) {
    if (entry.taken.exchange(true, std::memory_order_acquire)) continue;
    if (entry.workspace != nullptr) entry.workspace->DropArena();
    entry.taken.store(false, std::memory_order_release);
  }
}

WorkspacePool::Lease::Lease(WorkspacePool& pool) {
  // A thread goes back to the entry that it last had, whose arena is in its cache. Otherwise it
  // takes the first free one, so that no more arenas exist than were ever needed at once.
  static constinit thread_local size_t last_entry = 0;
  const auto take = [&](size_t index) {
    std::atomic<bool>& taken = pool.entries_[index].taken;
    if (taken.exchange(true, std::memory_order_acquire)) return false;
    last_entry = index;
    taken_ = &taken;
    return true;
  };
  if (last_entry >= pool.entries_.size() || !take(last_entry)) {
    for (size_t i = 0; i < pool.entries_.size() && !take(i);) ++i;
  }
  std::unique_ptr<Workspace>& workspace =
      taken_ != nullptr ? pool.entries_[last_entry].workspace : extra_;
  if (workspace == nullptr) [[unlikely]] {
    absl::Cleanup give_back = [this] {
      if (taken_ != nullptr) taken_->store(false, std::memory_order_release);
    };
    workspace = std::make_unique<Workspace>(pool.num_segments_);
    std::move(give_back).Cancel();
  }
  workspace_ = workspace.get();
}

}  // namespace tenon
