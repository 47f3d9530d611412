// Collecting a request's Profile.
#ifndef TENON_RUNTIME_INTERPRETER_PROFILER_H_
#define TENON_RUNTIME_INTERPRETER_PROFILER_H_

#include <mutex>
#include <vector>

#include "runtime/linker/linked_node.h"
#include "runtime/system/clock.h"
#include "tenon/profile.h"

namespace tenon {

// One thread's part of a profile.
class Profiler {
 public:
  explicit Profiler(int thread) : thread_(thread) {}

  void CountPlan(bool hit) { ++(hit ? part_.plan_hits : part_.plan_misses); }

  void BeginNode() { start_ = NowNanos(); }
  void EndNode(const LinkedNode& node, double flops) {
    part_.events.push_back(
        {node.op_key, node.def->name(), node.name, start_, NowNanos() - start_, flops, thread_});
  }

  void AddTo(Profile& whole) const {
    static constinit std::mutex mutex;  // A request's streams and calls share its profile.
    const std::lock_guard lock(mutex);
    whole.events.insert(whole.events.end(), part_.events.begin(), part_.events.end());
    whole.plan_hits += part_.plan_hits;
    whole.plan_misses += part_.plan_misses;
  }

 private:
  const int thread_;
  int64_t start_ = 0;
  Profile part_;
};

}  // namespace tenon

#endif  // TENON_RUNTIME_INTERPRETER_PROFILER_H_
