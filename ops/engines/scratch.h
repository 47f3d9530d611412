// Working memory for dynamic ops.
#ifndef TENON_OPS_ENGINES_SCRATCH_H_
#define TENON_OPS_ENGINES_SCRATCH_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/allocator.h"

namespace tenon {

// An uninitialized array of a trivially copyable type: on the stack while it is short, and else
// within the model's budget.
template <typename T>
class Scratch {
 public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  absl::StatusOr<std::span<T>> Allocate(uint64_t count, Allocator* allocator) {
    if (count <= kInlineBytes / sizeof(T)) {
      // It ends where the array does, so that AddressSanitizer sees an overrun.
      return std::span(reinterpret_cast<T*>(inline_ + kInlineBytes) - count, count);
    }
    const size_t bytes = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
    buffer_ = Buffer::Allocate(bytes, allocator);
    if (!buffer_) return Buffer::Refusal(bytes, allocator);
    return std::span(reinterpret_cast<T*>(buffer_->data()), count);
  }

 private:
  static constexpr size_t kInlineBytes = 2048;

  Ref<Buffer> buffer_;
  alignas(T) std::byte inline_[kInlineBytes];
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_SCRATCH_H_
