// The plans of one segment.
#ifndef TENON_RUNTIME_PLANS_PLAN_CACHE_H_
#define TENON_RUNTIME_PLANS_PLAN_CACHE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "tenon/object.h"

namespace tenon {

class Plan;

// A bounded, set-associative cache. Thread-safe, and a lookup never waits.
class PlanCache {
 public:
  PlanCache() = default;
  PlanCache(const PlanCache&) = delete;
  PlanCache& operator=(const PlanCache&) = delete;
  ~PlanCache();

  // Before any other call. Long segments have large plans, so they keep fewer.
  void SizeFor(size_t num_ops);

  // A plan with that hash, whose key the caller must still compare; or null.
  Ref<Plan> Find(uint64_t hash);

  // After a miss: whether to record. That is so on a key's second sight, since sparse features
  // seldom repeat their shapes, and only now and then if it would evict another plan.
  bool ShouldRecord(uint64_t hash);

  void Insert(uint64_t hash, const Ref<Plan>& plan);

  // Only while nobody else uses the cache.
  void Clear();

 private:
  struct Set;

  Set& SetFor(uint64_t hash);

  size_t num_sets_ = 1;
  std::atomic<Set*> sets_ = nullptr;  // Made on first use.
};

}  // namespace tenon

#endif  // TENON_RUNTIME_PLANS_PLAN_CACHE_H_
