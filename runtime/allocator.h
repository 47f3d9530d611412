// The one source of tensor memory, and its budget.
#ifndef TENON_RUNTIME_ALLOCATOR_H_
#define TENON_RUNTIME_ALLOCATOR_H_

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "tenon/object.h"
#include "tenon/status.h"

namespace tenon {

// Counts the bytes that a model has in use, and says no past its limit. Thread-safe.
//
// A request allocates through an *allowance*: an allocator with a limit of its own, whose bytes
// count against the model's too. Outputs may outlive both, so an allocator lives until its owner
// has let go and every byte is back.
class Allocator {
 public:
  struct LetGo {
    void operator()(Allocator* allocator) const { allocator->Uncount(kOwnerShare); }
  };
  using Owner = std::unique_ptr<Allocator, LetGo>;

  static Owner Create(size_t limit) { return Owner(new Allocator(limit, nullptr)); }
  Owner CreateAllowance(size_t limit) { return Owner(new Allocator(limit, this)); }

  // Passes an allowance on to the next request, which what the last ones left does not burden.
  void Renew(size_t limit) {
    limit_ = limit;
    inherited_ = bytes_in_use();
  }

  // For memory that is not a Buffer, such as the slots of a tensor list: see Reservation.
  absl::Status Charge(size_t bytes);
  void Refund(size_t bytes);

  // The error for `bytes` that could not be had, which names the limit in their way.
  absl::Status Refusal(size_t bytes) const;

  // Before it says no, it calls `reclaim`, which frees what is kept only for speed. Set it first.
  void OnShortage(std::function<void()> reclaim) { reclaim_ = std::move(reclaim); }

  size_t limit() const { return limit_; }
  size_t bytes_in_use() const { return held_.load(std::memory_order_relaxed) - kOwnerShare; }

 private:
  friend class Buffer;
  friend class Reservation;

  static constexpr size_t kOwnerShare = 1;

  Allocator(size_t limit, Allocator* model) : limit_(limit), model_(model) {}

  bool HasRoom(size_t held, size_t bytes) const;
  bool TryCount(size_t bytes);
  bool TryCharge(size_t bytes);
  void Uncount(size_t bytes);

  size_t limit_;
  size_t inherited_ = 0;
  Allocator* const model_;  // Null unless this is an allowance.
  std::function<void()> reclaim_;
  std::atomic<size_t> held_ = kOwnerShare;
};

// A part of the budget, held until destruction. A null allocator has no budget.
class Reservation {
 public:
  Reservation() = default;
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() {
    if (bytes_ > 0) allocator_->Refund(bytes_);
  }

  // Holds at least `bytes` from now on. Once a second request's allowance has been passed, as for a
  // table, they count against the model alone.
  absl::Status GrowTo(size_t bytes, Allocator* allocator);

  void Swap(Reservation& other) {
    std::swap(allocator_, other.allocator_);
    std::swap(bytes_, other.bytes_);
  }

 private:
  Allocator* allocator_ = nullptr;
  size_t bytes_ = 0;
};

// Memory for elements, text or an arena, in one heap block with this header.
class Buffer final : public Object {
 public:
  static constexpr size_t kAlignment = 64;  // A cache line, and the widest vector.

  // Null if the budget or the system has no room: Refusal then gives the error.
  static Ref<Buffer> Allocate(size_t size, Allocator* allocator) {
    return AllocateAligned(size, size, kAlignment, allocator);
  }
  // For weights and arenas: large ones are laid out for UseHugePages.
  static Ref<Buffer> AllocateLasting(size_t size, Allocator* allocator);
  static absl::Status Refusal(size_t size, const Allocator* allocator);

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  // What keeps the text of string elements alive.
  struct Text {
    std::vector<Ref<Object>> owners;
    bool borrowed = false;  // Some of it belongs to the host.
    char* spare = nullptr;  // Unused room in the newest block.
    size_t spare_size = 0;
    size_t allocated = 0;
  };
  std::unique_ptr<Text> text;

 private:
  Buffer(std::byte* data, size_t size, Allocator* allocator)
      : data_(data), size_(size), allocator_(allocator) {}
  static Ref<Buffer> AllocateAligned(size_t size, size_t room, size_t alignment,
                                     Allocator* allocator);
  void Destroy() override;

  std::byte* const data_;
  const size_t size_;
  Allocator* const allocator_;
};

constexpr size_t AlignUp(size_t size, size_t alignment = Buffer::kAlignment) {
  return (size + alignment - 1) / alignment * alignment;
}

}  // namespace tenon

#endif  // TENON_RUNTIME_ALLOCATOR_H_
