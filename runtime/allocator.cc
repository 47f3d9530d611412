#include "runtime/allocator.h"

#include <new>
#include <utility>

#include "runtime/system/huge_pages.h"
#include "runtime/system/sanitizer.h"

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

inline bool Allocator::HasRoom(size_t held, size_t bytes) const {
  const size_t wanted = held - kOwnerShare + bytes;
  return bytes <= PTRDIFF_MAX && (wanted <= inherited_ || wanted - inherited_ <= limit_);
}

inline bool Allocator::TryCount(size_t bytes) {
  size_t held = held_.load(std::memory_order_relaxed);
  do {
    if (!HasRoom(held, bytes)) return false;
  } while (!held_.compare_exchange_weak(held, held + bytes, std::memory_order_relaxed));
  return true;
}

inline bool Allocator::TryCharge(size_t bytes) {
  if (model_ != nullptr && !TryCount(bytes)) return false;
  Allocator& model = model_ != nullptr ? *model_ : *this;
  if (model.TryCount(bytes)) [[likely]]
    return true;
  if (model.reclaim_ && bytes <= model.limit_) model.reclaim_();
  if (model.TryCount(bytes)) return true;
  if (model_ != nullptr) Uncount(bytes);
  return false;
}

void Allocator::Uncount(size_t bytes) {
  if (held_.fetch_sub(bytes, std::memory_order_acq_rel) == bytes) delete this;
}

absl::Status Allocator::Charge(size_t bytes) {
  return TryCharge(bytes) ? absl::OkStatus() : Refusal(bytes);
}

void Allocator::Refund(size_t bytes) {
  if (model_ != nullptr) model_->Uncount(bytes);
  Uncount(bytes);
}

absl::Status Allocator::Refusal(size_t bytes) const {
  const auto fits = [bytes](const Allocator& allocator) {
    return allocator.HasRoom(allocator.held_.load(std::memory_order_relaxed), bytes + kOverhead);
  };
  const Allocator& model = model_ != nullptr ? *model_ : *this;
  if (fits(model) && !fits(*this)) {
    return ResourceExhausted(
        "cannot allocate ", bytes, " more bytes; the memory limit for one request is ", limit_,
        " bytes (LoadOptions::request_memory_limit, or --request-memory-limit)");
  }
  return ResourceExhausted("cannot allocate ", bytes, " bytes with ", model.bytes_in_use(),
                           " in use; the memory limit is ", model.limit_,
                           " bytes (LoadOptions::memory_limit, or --memory-limit)");
}

absl::Status Reservation::GrowTo(size_t bytes, Allocator* allocator) {
  if (allocator == nullptr || bytes <= bytes_) return absl::OkStatus();
  if (bytes_ == 0) {
    allocator_ = allocator;
  } else if (allocator != allocator_ && allocator_->model_ != nullptr) {
    std::exchange(allocator_, allocator_->model_)->Uncount(bytes_);
  }
  TENON_RETURN_IF_ERROR(allocator_->Charge(bytes - bytes_));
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
  if (allocator != nullptr && !allocator->TryCharge(size + kOverhead)) return {};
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
  return allocator->Refusal(size);
}

void Buffer::Destroy() {
  if (allocator_ != nullptr) allocator_->Refund(size_ + kOverhead);
  this->~Buffer();
  DeleteBlock(this);
}

}  // namespace tenon
