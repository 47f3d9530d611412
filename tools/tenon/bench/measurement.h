// A load, and what came of it.
#ifndef TENON_TOOLS_TENON_BENCH_MEASUREMENT_H_
#define TENON_TOOLS_TENON_BENCH_MEASUREMENT_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "tenon/batching.h"
#include "tools/tenon/bench/latency_histogram.h"

namespace tenon {

using Seconds = std::chrono::duration<double>;

// Threads that each wait for an answer and then send again.
struct Clients {
  int count = 1;
};

// Requests whose callbacks each send the next.
struct InFlight {
  int count = 1;
};

// Poisson arrivals, which do not wait for answers.
struct Rate {
  double per_second = 1;
};

using Load = std::variant<Clients, InFlight, Rate>;

struct Latencies {
  Microseconds mean, p50, p90, p99, p999, max;
};

struct Measurement {
  double qps() const { return requests == 0 ? 0 : static_cast<double>(requests) / elapsed.count(); }

  // Whether every request was sent and succeeded, and 99% within `target`.
  bool Meets(Microseconds target) const {
    return failures == 0 && unsent == 0 && latencies && latencies->p99 <= target;
  }

  Load load;
  int64_t requests = 0;                // That succeeded.
  std::optional<Latencies> latencies;  // Of those, if there are any.
  int64_t failures = 0;
  absl::Status first_failure;
  Seconds elapsed{0};
  Seconds cpu{0};  // Of the whole process.
  std::vector<BatchStats> batches;

  // Only under a Rate.
  Microseconds mean_lateness{0};  // From when a request was due until it was sent.
  int64_t unsent = 0;             // Due, but still not sent when time ran out. An estimate.
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_MEASUREMENT_H_
