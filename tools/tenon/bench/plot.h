// Latency against throughput, as a picture.
#ifndef TENON_TOOLS_TENON_BENCH_PLOT_H_
#define TENON_TOOLS_TENON_BENCH_PLOT_H_

#include <span>
#include <string>
#include <string_view>

#include "tools/tenon/bench/search.h"

namespace tenon {

// An SVG file. One series is drawn as its p50, p99 and p99.9, and several as the p99 of each.
std::string PlotLatency(std::string_view title, std::span<const Series> all, Microseconds target);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_PLOT_H_
