#include "runtime/threads/doorbell.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>

#include "absl/time/time.h"

namespace tenon {
namespace {

constexpr uint32_t kBitsPerWord = 32;
constexpr uint32_t kNumWords = 256;  // Sleepers that come to share a bit only wake needlessly.

constinit std::atomic<uint32_t> tickets = 0;
constinit std::atomic<uint32_t> rings[kNumWords] = {};
constinit thread_local RingTogether* holding_back = nullptr;

void Wake(uint32_t word, uint32_t bits) {
  ++rings[word];
  syscall(SYS_futex, &rings[word], FUTEX_WAKE_BITSET_PRIVATE, INT_MAX, nullptr, nullptr, bits);
}

}  // namespace

Doorbell Doorbell::Take() {
  const uint32_t ticket = tickets.fetch_add(1, std::memory_order_relaxed);
  Doorbell bell;
  bell.word_ = ticket / kBitsPerWord % kNumWords;
  bell.bit_ = uint32_t{1} << ticket % kBitsPerWord;
  bell.rings_before_ = rings[bell.word_].load();
  return bell;
}

void Doorbell::Wait(Instant until) const {
  // This timeout is a time on CLOCK_MONOTONIC, as an Instant is.
  const timespec time = absl::ToTimespec(absl::FromChrono(until.time_since_epoch()));
  syscall(SYS_futex, &rings[word_], FUTEX_WAIT_BITSET_PRIVATE, rings_before_,
          until == kNever ? nullptr : &time, nullptr, bit_);
}

void Doorbell::Ring() const {
  if (holding_back == nullptr) return Wake(word_, bit_);
  auto& held = holding_back->words_and_bits_;
  const auto same = std::ranges::find(held, word_, &std::pair<uint32_t, uint32_t>::first);
  if (same != held.end()) {
    same->second |= bit_;
  } else if (held.size() < held.capacity()) {
    held.emplace_back(word_, bit_);
  } else {
    Wake(word_, bit_);  // To allocate here could fail.
  }
}

RingTogether::RingTogether() {
  End();
  holding_back = this;
}

void RingTogether::End() {
  if (const RingTogether* held = std::exchange(holding_back, nullptr)) {
    for (const auto& [word, bits] : held->words_and_bits_) Wake(word, bits);
  }
}

}  // namespace tenon
