// Making a plan by watching a segment run.
#ifndef TENON_RUNTIME_PLANS_PLAN_RECORDER_H_
#define TENON_RUNTIME_PLANS_PLAN_RECORDER_H_

#include <vector>

#include "runtime/op_runner.h"
#include "runtime/plans/arena_layout.h"
#include "runtime/plans/plan.h"

namespace tenon {

// Give it to the OpRunner that runs the segment's ops, call Ran after each, and then Finish.
class PlanRecorder final : public KernelRecorder {
 public:
  PlanRecorder(const Segment& segment, const Tensor* frame);

  std::pmr::memory_resource& kernel_memory() override { return plan_->kernel_memory_; }
  void Record(const OpCall& call, const PreparedOp& prepared) override;
  void Ran(Tensor* const* results);

  Ref<Plan> Finish();

 private:
  static constexpr int kNone = -1;

  // A block of memory. A view adds a value to its source's block.
  struct Block {
    enum class Kind : uint8_t { kInput, kFixed, kComputed };

    Kind kind;
    size_t bytes = 0;
    int input = kNone;
    const Tensor* fixed = nullptr;
    int last_step = kNone;
    bool escapes = false;  // An output lies in it.
    int written = kNone;   // The output that it is, in Plan::written_.
    bool placed = false;
    bool holds_arena = false;
    size_t arena_offset = 0;
  };

  struct Value {
    int block = kNone;
    size_t offset = 0;
    DType dtype = DType::kInvalid;
    Shape shape;

    size_t bytes() const { return shape.num_elements() * SizeOf(dtype); }
  };

  struct Step {
    const Segment::Op* op;
    std::vector<uint32_t> may_overwrite;  // For each result.
    size_t scratch_bytes;
  };

  void Define(uint32_t value, DType dtype, const Shape& shape, Block block);
  Block& BlockOf(uint32_t value) { return blocks_[values_[value].block]; }
  bool CanFold(const Segment::Op& op, const PreparedOp& prepared);

  void ChooseWrittenOutputs();
  void PlaceStep(int index);
  void PlaceResult(int index, int result);
  Block* OverwritableOperand(int index, int result);
  internal::Address AddressOf(uint32_t value);
  void DeriveOutput(const Segment::Output& output);

  const Segment& segment_;
  Ref<Plan> plan_;
  std::vector<Block> blocks_;
  std::vector<Value> values_;
  std::vector<Step> steps_;
  size_t ops_run_ = 0;
  bool folding_ = false;  // The op that is running.
  ArenaLayout arena_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_PLAN_RECORDER_H_
