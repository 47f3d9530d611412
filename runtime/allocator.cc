#include "runtime/allocator.h"

#include <new>

#include "runtime/huge_pages.h"
#include "runtime/sanitizer.h"

namespace tenon {
namespace {

// What each buffer counts for beyond its size.
constexpr size_t kOverhead = sizeof(Buffer) + Buffer::kAlignment;

void* NewBlock(size_t size, size_t room, size_t alignment) {
  if constexpr (kHasAddressSanitizer) {
    // The block ends where the data does, so that any overrun is seen.
    return ::operator new(AlignUp(sizeof(Buffer)) + size, std::align_val_t{Buffer::kAlignment},
                          std::nothrow);
  }
  // Plain allocation with slack is several times faster than glibc's aligned allocation.
  return ::operator new(sizeof(Buffer) + alignment + room, std::nothrow);
}

void DeleteBlock(void* block) {
  if constexpr (kHasAddressSanitizer) {
    ::operator delete(block, std::align_val_t{Buffer::kAlignment});
  } else {
    ::operator delete(block);
  }
}

}  // namespace

inline bool Allocator::TryCharge(size_t bytes) {
  size_t held = held_.load(std::memory_order_relaxed);
  do {
    if (bytes > limit_ - (held - kOwnerShare)) return false;
  } while (!held_.compare_exchange_weak(held, held + bytes, std::memory_order_relaxed));
  return true;
}

absl::Status Allocator::Charge(size_t bytes) {
  if (TryCharge(bytes)) [[likely]]
    return absl::OkStatus();
  if (reclaim_ && bytes <= limit_) reclaim_();
  return TryCharge(bytes) ? absl::OkStatus() : Buffer::Refusal(bytes, this);
}

void Allocator::Refund(size_t bytes) {
  if (held_.fetch_sub(bytes, std::memory_order_acq_rel) == bytes) delete this;
}

absl::Status Reservation::GrowTo(size_t bytes, Allocator* allocator) {
  if (allocator == nullptr || bytes <= bytes_) return absl::OkStatus();
  TENON_RETURN_IF_ERROR(allocator->Charge(bytes - bytes_));
  allocator_ = allocator;
  bytes_ = bytes;
  return absl::OkStatus();
}

Ref<Buffer> Buffer::AllocateLasting(size_t size, Allocator* allocator) {
  if (size < kLeastForHugePages || kHasAddressSanitizer) return Allocate(size, allocator);
  return AllocateAligned(size, AlignUp(size, kHugePage), kHugePage, allocator);
}

Ref<Buffer> Buffer::AllocateAligned(size_t size, size_t room, size_t alignment,
                                    Allocator* allocator) {
  if (size > PTRDIFF_MAX / 2) return {};
  if (allocator != nullptr && !allocator->Charge(size + kOverhead).ok()) return {};
  void* block = NewBlock(size, room, alignment);
  if (block == nullptr) {
    if (allocator != nullptr) allocator->Refund(size + kOverhead);
    return {};
  }
  std::byte* data = static_cast<std::byte*>(block) + sizeof(Buffer);
  data += -reinterpret_cast<uintptr_t>(data) & (alignment - 1);
  return Ref<Buffer>::Adopt(new (block) Buffer(data, size, allocator));
}

absl::Status Buffer::Refusal(size_t size, const Allocator* allocator) {
  if (allocator == nullptr) return ResourceExhausted("cannot allocate ", size, " bytes");
  return ResourceExhausted("cannot allocate ", size, " bytes with ", allocator->bytes_in_use(),
                           " in use; the memory limit is ", allocator->limit(),
                           " bytes (LoadOptions::memory_limit, or --memory-limit)");
}

void Buffer::Destroy() {
  if (allocator_ != nullptr) allocator_->Refund(size_ + kOverhead);
  this->~Buffer();
  DeleteBlock(this);
}

}  // namespace tenon
