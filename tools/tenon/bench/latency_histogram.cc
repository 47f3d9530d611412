#include "tools/tenon/bench/latency_histogram.h"

#include <cmath>

namespace tenon {

Microseconds LatencyHistogram::Quantile(double fraction) const {
  const auto rank = static_cast<int64_t>(std::ceil(fraction * static_cast<double>(count_)));
  int64_t bucket = 0;
  for (int64_t seen = counts_[0]; seen < std::clamp<int64_t>(rank, 1, count_);) {
    seen += counts_[++bucket];
  }
  const int64_t shift = std::max<int64_t>((bucket >> kPrecisionBits) - 1, 0);
  const int64_t lowest = (bucket - (shift << kPrecisionBits)) << shift;
  const std::chrono::nanoseconds middle(lowest + (int64_t{1} << shift) / 2);
  return std::min(middle, max_);
}

}  // namespace tenon
