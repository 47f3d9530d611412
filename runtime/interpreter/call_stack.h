// The frames of one stream.
#ifndef TENON_RUNTIME_INTERPRETER_CALL_STACK_H_
#define TENON_RUNTIME_INTERPRETER_CALL_STACK_H_

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "runtime/allocator.h"
#include "runtime/linker/linked_function.h"

namespace tenon {

// All frames' slots lie in one array, in which every slot above the top frame is empty. So a call
// neither allocates nor initializes anything.
class CallStack {
 public:
  struct Frame {
    const LinkedFunction* function;
    const LinkedInstruction* next;
    size_t base;
  };

  size_t depth() const { return frames_.size(); }
  Frame& top() { return frames_.back(); }
  Frame& caller() { return frames_[frames_.size() - 2]; }

  // Valid until the next Push or Spare.
  Tensor* SlotsOf(const Frame& frame) { return slots_.data() + frame.base; }

  // A program decides how many frames there are, so all but a host's own call make room first.
  bool HasRoomFor(const LinkedFunction& function) const {
    return used_ + function.num_slots + depth() <= room_;
  }
  absl::Status MakeRoomFor(const LinkedFunction& function, Allocator* allocator) {
    const size_t room = 2 * (used_ + function.num_slots + depth());
    if (!reservation_) reservation_.emplace();
    TENON_RETURN_IF_ERROR(reservation_->GrowTo(room * sizeof(Tensor), allocator));
    room_ = room;
    return absl::OkStatus();
  }

  // Gives the new frame's slots.
  Tensor* Push(const LinkedFunction& function) {
    Tensor* slots = Spare(function.num_slots);
    frames_.push_back({&function, function.instructions.data(), used_});
    used_ += function.num_slots;
    return slots;
  }

  // The frame's slots must be empty.
  void Pop() {
    used_ = top().base;
    frames_.pop_back();
  }

  // Empty slots above the top frame, to be left empty.
  Tensor* Spare(size_t count) {
    if (slots_.size() < used_ + count) [[unlikely]]
      slots_.resize(used_ + count);
    return slots_.data() + used_;
  }

  // Abandons every frame.
  void Clear() {
    std::ranges::for_each(slots_, &Tensor::Reset);
    frames_.clear();
    used_ = 0;
    if (room_ > kMostRoomKept) {
      slots_ = std::vector<Tensor>();
      reservation_.reset();
      room_ = kFreeRoom;
    }
  }

 private:
  // Room is counted in slots, and a frame takes one more for itself.
  static constexpr size_t kFreeRoom = 32;
  static constexpr size_t kMostRoomKept = 4096;

  std::vector<Tensor> slots_;
  size_t used_ = 0;
  size_t room_ = kFreeRoom;
  std::optional<Reservation> reservation_;
  absl::InlinedVector<Frame, 4> frames_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_CALL_STACK_H_
