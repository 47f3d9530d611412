// A straight run of planned ops, which the interpreter treats as one instruction.
#ifndef TENON_RUNTIME_LINKER_SEGMENT_H_
#define TENON_RUNTIME_LINKER_SEGMENT_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/linker/linked_node.h"
#include "runtime/plans/plan_cache.h"

namespace tenon {

// Its values are numbered apart from the frame, which holds only those that come in or go out.
// Everything that a Prepare step reads is decided by the inputs' shapes and the values of the keyed
// inputs; the linker ends a segment where that would stop being true.
struct Segment {
  struct Input {
    uint32_t value;
    uint32_t slot;
    bool expires;  // This is its last use.
    bool keyed;    // A Prepare step reads its value.
  };

  struct Constant {
    uint32_t value;
    const Tensor* tensor;
  };

  struct Output {
    uint32_t value;
    uint32_t slot;  // No input has the same. It may hold an old tensor, offered for its memory.
  };

  struct Op {
    const LinkedNode* node;
    std::vector<uint32_t> inputs;
    uint32_t first_output;  // The others follow.
    std::vector<internal::Knowledge> knowledge;
    std::unique_ptr<bool[]> expiring;
    std::vector<uint32_t> dying;  // Values that nothing needs after this op.
  };

  uint32_t id = 0;  // Among the model's segments.
  uint32_t num_values = 0;
  std::vector<Input> inputs;
  std::vector<Constant> constants;
  std::vector<Output> outputs;
  std::vector<Op> ops;
  mutable PlanCache plans;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_LINKER_SEGMENT_H_
