// Where one request's time went.
#ifndef TENON_PROFILE_H_
#define TENON_PROFILE_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace tenon {

// Filled in by a request that is given it in RunOptions; read it once the request is answered.
struct Profile {
  // One run of one node. The names belong to the model.
  struct Event {
    uint32_t op_key = 0;
    std::string_view op;
    std::string_view node;
    int64_t start_nanos = 0;  // On std::chrono::steady_clock.
    int64_t nanos = 0;
    double flops = 0;  // 0 if the op does not say.
    int thread = 0;    // 0 for the thread that started the request, and from 1 for its helpers.
  };

  std::vector<Event> events;

  // Straight runs of ops that replayed a plan, and those that had to prepare each op.
  int64_t plan_hits = 0;
  int64_t plan_misses = 0;
};

}  // namespace tenon

#endif  // TENON_PROFILE_H_
