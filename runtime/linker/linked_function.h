// Bytecode as the interpreter runs it: every name resolved, and straight runs of ops made segments.
#ifndef TENON_RUNTIME_LINKER_LINKED_FUNCTION_H_
#define TENON_RUNTIME_LINKER_LINKED_FUNCTION_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "runtime/bytecode/program.h"
#include "runtime/linker/linked_node.h"
#include "runtime/linker/segment.h"

namespace tenon {

struct LinkedFunction;

// An operand: a slot of the frame, or a constant, which needs none.
struct Source {
  const Tensor& Peek(const Tensor* frame) const {
    return constant != nullptr ? *constant : frame[slot];
  }
  void DeliverTo(Tensor& destination, Tensor* frame) const {
    if (expires) {
      destination = std::move(frame[slot]);
    } else {
      destination = Peek(frame);
    }
  }
  void Drop(Tensor* frame) const {
    if (expires) frame[slot].Reset();
  }

  const Tensor* constant = nullptr;
  uint32_t slot = 0;
  bool expires = false;
};

struct LinkedInstruction {
  Opcode opcode = Opcode::kReturn;  // Never kConstant.
  std::vector<Source> operands;
  std::vector<uint32_t> results;  // Slots, none of them an operand's.
  std::vector<const LinkedFunction*> callees;

  // A kExecuteOp has one of these: a segment, which knows its own slots, or a dynamic op.
  std::unique_ptr<Segment> segment;
  const LinkedNode* node = nullptr;
  std::unique_ptr<bool[]> expiring;  // For OpCall.
};

struct LinkedFunction {
  const std::vector<Source>& returned() const { return instructions.back().operands; }

  uint32_t num_parameters = 0;  // They have the first slots to themselves.
  uint32_t num_slots = 0;
  std::vector<LinkedInstruction> instructions;

  // Slots that still hold a value at the return, but are not returned.
  std::vector<uint32_t> leftovers;
  // Which results a segment writes to a slot that nothing else uses. A caller can put old tensors
  // there to have their memory reused.
  std::vector<uint32_t> reusable_results;
  // It returns a parameter in another position, so as a loop's body it cannot update them in turn.
  bool shuffles_parameters = false;
  // It, or a function that it calls, starts streams or waits for futures.
  bool may_suspend = false;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_LINKER_LINKED_FUNCTION_H_
