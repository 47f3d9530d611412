#include "tools/tenon/bench/search.h"

#include <algorithm>

namespace tenon {

std::vector<Measurement> Sweep(MeasureLoad measure, const SweepPlan& plan) {
  std::vector<Measurement> points;
  const auto holds_at = [&](double rate) {
    return points.emplace_back(measure(Rate{rate})).Meets(plan.target);
  };
  double held = 0;
  double broke = plan.first_rate;
  while (holds_at(broke)) {
    held = broke;
    // Should the target hold far past where it was expected to break, the steps grow.
    broke += std::max(plan.step, broke / 8);
  }
  for (int i = 0; i < plan.bisections; ++i) {
    const double middle = (held + broke) / 2;
    (holds_at(middle) ? held : broke) = middle;
  }
  std::ranges::sort(points, {},
                    [](const Measurement& point) { return std::get<Rate>(point.load).per_second; });
  return points;
}

Choice Best(std::span<const Series> all, Microseconds target, Goal goal) {
  const auto score = [goal](const Measurement& point) {
    return goal == Goal::kThroughput ? point.qps() : -point.latencies->p99.count();
  };
  Choice best;
  for (const Series& series : all) {
    for (const Measurement& point : series.points) {
      if (point.Meets(target) && (best.point == nullptr || score(point) > score(*best.point))) {
        best = {&series, &point};
      }
    }
  }
  return best;
}

}  // namespace tenon
