// A segment's work for one set of shapes, with everything decided but the pointers.
#ifndef TENON_RUNTIME_PLANS_PLAN_H_
#define TENON_RUNTIME_PLANS_PLAN_H_

#include <cstddef>
#include <deque>
#include <memory_resource>
#include <vector>

#include "runtime/linker/segment.h"
#include "runtime/op_environment.h"
#include "runtime/plans/plan_key.h"

namespace tenon {

// A flat list of kernels whose operands are offsets: into an arena, into the segment's inputs and
// outputs, or from zero for constants. Immutable, and holds no memory that a call writes.
// PlanRecorder makes it.
class Plan final : public Object {
 public:
  Plan(const Segment& segment, const Tensor* frame) : segment_(segment), key_(segment, frame) {}
  ~Plan() override;

  bool Matches(const Tensor* frame) const { return key_.Matches(segment_, frame); }
  size_t arena_bytes() const { return arena_bytes_; }

  // How many entries Replay needs in `bases`.
  static size_t NumBases(const Segment& segment) {
    return kFirstInputBase + segment.inputs.size() + segment.outputs.size();
  }

  absl::Status Replay(Tensor* frame, std::byte* arena, uintptr_t* bases,
                      OpEnvironment& environment) const;

 private:
  friend class PlanRecorder;

  // Then come the segment's inputs, and then its outputs.
  static constexpr size_t kZeroBase = 0;
  static constexpr size_t kArenaBase = 1;
  static constexpr size_t kFirstInputBase = 2;

  struct Step {
    bool (*run)(const void* closure, RunContext& context);
    const void* closure;
    const internal::Address* addresses;
  };

  // What only a long plan, a profile or an error needs to know about a step.
  struct StepNotes {
    const LinkedNode* node;
    double nanos;
    double flops;
    size_t first_shape;  // In operand_shapes_.
  };

  // An output that kernels write directly.
  struct Written {
    static constexpr uint32_t kNoDonor = UINT32_MAX;

    uint32_t slot;
    size_t base;
    DType dtype;
    Shape shape;
    size_t bytes;
    uint32_t donor = kNoDonor;  // An input that it can overwrite, if that proves to be unique.
  };

  // An output that is made after the last step.
  struct Derived {
    enum class From : uint8_t { kFixed, kSlot, kArena };

    uint32_t slot;
    From from;
    const Tensor* fixed;
    uint32_t source_slot;
    size_t offset;
    DType dtype;
    Shape shape;
  };

  bool MakeRoom(const Written& output, Tensor* frame, uintptr_t* bases, Allocator* allocator) const;
  absl::Status RunWatched(RunContext& context, OpEnvironment& environment) const;
  absl::Status Blame(size_t step, const absl::Status& failure) const;
  absl::Status FinishOutputs(Tensor* frame, const std::byte* arena, Allocator* allocator) const;
  absl::Status KeepText(Tensor& output, const Tensor* frame, Allocator* allocator) const;

  const Segment& segment_;
  const PlanKey key_;
  std::vector<Step> steps_;
  std::vector<Written> written_;
  std::vector<Derived> derived_;
  size_t arena_bytes_ = 0;
  double nanos_ = 0;
  bool needs_finishing_ = false;

  std::vector<internal::Address> addresses_;
  std::vector<StepNotes> notes_;
  std::vector<int64_t> operand_shapes_;  // Each one's rank, then its sizes.
  std::deque<Tensor> folded_;
  std::pmr::monotonic_buffer_resource kernel_memory_{std::pmr::new_delete_resource()};
  std::vector<internal::Kernel> kernels_to_destroy_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_PLAN_H_
