// Finding the most load that a latency target allows.
#ifndef TENON_TOOLS_TENON_BENCH_SEARCH_H_
#define TENON_TOOLS_TENON_BENCH_SEARCH_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "tools/tenon/bench/measurement.h"

namespace tenon {

using MeasureLoad = absl::FunctionRef<Measurement(const Load&)>;

struct SweepPlan {
  Microseconds target;    // For p99.
  double first_rate = 0;  // Requests a second.
  double step = 0;        // The same, and above 0.
  int bisections = 0;     // Between the last rate that met the target and the first that did not.
};

// Raises the rate until the target breaks. The measurements are in order of rate.
std::vector<Measurement> Sweep(MeasureLoad measure, const SweepPlan& plan);

// What one way to run a model did under one load or more.
struct Series {
  std::string name;
  std::vector<Measurement> points;
};

// Under one and the same rate, all that keep up serve alike, so only latency tells them apart.
enum class Goal { kThroughput, kLatency };

struct Choice {
  const Series* series = nullptr;
  const Measurement* point = nullptr;
};

// The best point that meets the target; null if none does. Of equals, the first wins.
Choice Best(std::span<const Series> all, Microseconds target, Goal goal);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_SEARCH_H_
