// Sending requests and timing them.
#ifndef TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_
#define TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_

#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "tools/tenon/bench/latency_histogram.h"

namespace tenon {

using Seconds = std::chrono::duration<double>;

struct Measurement {
  LatencyHistogram latencies;  // Of the requests that succeeded after the warm-up.
  Seconds elapsed{0};          // Since the warm-up.
  int64_t failures = 0;        // The warm-up's too.
  absl::Status first_failure;
};

// Makes one of the requests, and waits for its answer.
using Send = absl::FunctionRef<absl::Status(size_t request)>;
using ReadClock = std::chrono::steady_clock::time_point (*)();

// Warms up, then sends the requests in turn, back to back, until `duration` has passed.
//
// One reading of the clock ends a request and starts the next. So the latencies add up to the
// elapsed time, and each includes the cost of one reading.
Measurement MeasureOneClient(Send send, size_t num_requests, Seconds duration,
                             ReadClock now = std::chrono::steady_clock::now);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_LOAD_GENERATOR_H_
