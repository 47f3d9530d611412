#include "runtime/plans/plan_cache.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <thread>

#include "runtime/plans/plan.h"

namespace tenon {
namespace {

constexpr int kWays = 8;
constexpr uint32_t kMissesPerEviction = 16;
constexpr auto kRelaxed = std::memory_order_relaxed;

uint32_t TagOf(uint64_t hash) { return static_cast<uint32_t>(hash >> 24) | 1; }

}  // namespace

// Tags and sightings are only hints, so races on them are harmless.
struct alignas(64) PlanCache::Set {
  ~Set() {
    for (int way = 0; way < kWays; ++way) Replace(way, {});
  }

  // Each way holds a reference, as a bare pointer so that it can be atomic.
  Ref<Plan> Replace(int way, Ref<Plan> plan) {
    return Ref<Plan>::Adopt(plans[way].exchange(plan.release()));
  }

  // Spreads replacements over the ways, so that a long cycle of keys cannot always evict itself.
  uint32_t Random() {
    const uint32_t next = random_state.load(kRelaxed) * 1664525 + 1013904223;
    random_state.store(next, kRelaxed);
    return next >> 16;
  }

  int WayTagged(uint32_t tag) const {
    const auto* found =
        std::ranges::find_if(tags, [&](auto& t) { return t.load(kRelaxed) == tag; });
    return static_cast<int>(found - tags);
  }

  std::atomic<uint32_t> readers = 0;  // Those between loading a plan and counting their reference.
  std::atomic<uint32_t> random_state = 0;
  std::atomic<uint32_t> tags[kWays] = {};
  std::atomic<uint32_t> sighted[kWays] = {};
  std::atomic<Plan*> plans[kWays] = {};
};

PlanCache::~PlanCache() { Clear(); }

void PlanCache::Clear() { delete[] sets_.exchange(nullptr); }

void PlanCache::SizeFor(size_t num_ops) {
  constexpr size_t kMostSteps = 1 << 16;
  num_sets_ = std::clamp<size_t>(std::bit_floor(kMostSteps / kWays / num_ops), 16, 128);
}

PlanCache::Set& PlanCache::SetFor(uint64_t hash) {
  Set* sets = sets_.load(std::memory_order_acquire);
  if (sets == nullptr) {
    auto fresh = std::make_unique<Set[]>(num_sets_);
    if (sets_.compare_exchange_strong(sets, fresh.get())) sets = fresh.release();
  }
  return sets[hash >> 56 & (num_sets_ - 1)];
}

Ref<Plan> PlanCache::Find(uint64_t hash) {
  Set& set = SetFor(hash);
  const int way = set.WayTagged(TagOf(hash));
  if (way == kWays) return {};
  ++set.readers;
  Plan* plan = set.plans[way].load();
  Ref<Plan> found = plan == nullptr ? Ref<Plan>() : Ref<Plan>::Share(plan);
  --set.readers;
  return found;
}

bool PlanCache::ShouldRecord(uint64_t hash) {
  Set& set = SetFor(hash);
  const uint32_t tag = TagOf(hash);
  if (std::ranges::none_of(set.sighted, [&](auto& seen) { return seen.load(kRelaxed) == tag; })) {
    set.sighted[set.Random() % kWays].store(tag, kRelaxed);
    return false;
  }
  return set.WayTagged(0) < kWays || set.Random() % kMissesPerEviction == 0;
}

void PlanCache::Insert(uint64_t hash, const Ref<Plan>& plan) {
  Set& set = SetFor(hash);
  int way = set.WayTagged(TagOf(hash));
  if (way == kWays) way = set.WayTagged(0);
  if (way == kWays) way = static_cast<int>(set.Random() % kWays);
  const Ref<Plan> evicted = set.Replace(way, plan);
  set.tags[way].store(TagOf(hash), kRelaxed);
  while (evicted && set.readers.load() > 0) std::this_thread::yield();
}

}  // namespace tenon
