// The memory that a thread needs while it runs a model.
#ifndef TENON_RUNTIME_PLANS_WORKSPACE_H_
#define TENON_RUNTIME_PLANS_WORKSPACE_H_

#include <atomic>
#include <memory>
#include <vector>

#include "runtime/allocator.h"
#include "runtime/interpreter/call_stack.h"
#include "runtime/linker/segment.h"
#include "runtime/op_environment.h"
#include "runtime/plans/plan.h"

namespace tenon {

class PlanRecorder;

// It keeps its memory from one lease to the next, so a repeated request allocates nothing.
class Workspace {
 public:
  explicit Workspace(size_t num_segments) : recent_plans_(num_segments) {}

  // Reads the segment's inputs from `frame`, and leaves its outputs there.
  absl::Status RunSegment(const Segment& segment, Tensor* frame, OpEnvironment& environment) {
    const Plan* plan = recent_plans_[segment.id].get();
    if (plan == nullptr || !plan->Matches(frame) || environment.checks_numerics()) {
      return RunOtherShapes(segment, frame, environment);
    }
    return Replay(*plan, segment, frame, environment);
  }

  // For a request that cannot suspend. Leave it empty.
  CallStack& stack() { return stack_; }
  // For such a request too, which then has no allowance of its own to allocate.
  Allocator* RenewAllowance(Allocator& model, size_t limit) {
    if (allowance_ == nullptr) [[unlikely]]
      allowance_ = model.CreateAllowance(limit);
    allowance_->Renew(limit);
    return allowance_.get();
  }

  void DropArena() { arena_ = {}; }

  // Lets go of an arena that has long been much larger than any request needed.
  void EndLease() {
    if (arena_ && arena_->size() > kSmallArena) [[unlikely]]
      ReviewArena();
  }

 private:
  static constexpr size_t kSmallArena = 1 << 20;

  absl::Status RunOtherShapes(const Segment& segment, Tensor* frame, OpEnvironment& environment);
  absl::Status Replay(const Plan& plan, const Segment& segment, Tensor* frame,
                      OpEnvironment& environment);
  absl::Status RunOpByOp(const Segment& segment, Tensor* frame, OpEnvironment& environment,
                         PlanRecorder* recorder);
  void ReviewArena();

  std::vector<Ref<Plan>> recent_plans_;  // By segment, to spare the shared cache most lookups.
  Ref<Buffer> arena_;
  size_t arena_needed_ = 0;  // The most since the last review.
  int leases_since_review_ = 0;
  std::vector<uintptr_t> bases_;
  std::vector<Tensor> temporaries_;
  std::vector<Tensor*> values_;
  std::vector<const Tensor*> operands_;
  CallStack stack_;
  Allocator::Owner allowance_;
};

// A bounded set of workspaces. Past the bound, a lease gets a new one for its own duration.
// Thread-safe.
class WorkspacePool {
 public:
  WorkspacePool(size_t num_segments, int cores);

  // Frees the arenas of the workspaces that nobody has leased.
  void DropIdleArenas();

  class Lease {
   public:
    explicit Lease(WorkspacePool& pool);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() {
      workspace_->EndLease();
      if (taken_ != nullptr) taken_->store(false, std::memory_order_release);
    }

    Workspace& operator*() const { return *workspace_; }
    Workspace* operator->() const { return workspace_; }

   private:
    Workspace* workspace_ = nullptr;
    std::atomic<bool>* taken_ = nullptr;
    std::unique_ptr<Workspace> extra_;
  };

 private:
  struct alignas(64) Entry {
    std::atomic<bool> taken = false;
    std::unique_ptr<Workspace> workspace;
  };

  const size_t num_segments_;
  std::vector<Entry> entries_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_WORKSPACE_H_
