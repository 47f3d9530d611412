#include "tools/tenon/bench/report.h"

#include <array>
#include <optional>

#include "absl/strings/str_format.h"

namespace tenon {
namespace {

struct Statistic {
  const char* label;
  const char* key;
  std::optional<double> quantile;  // Without one, it is the mean.

  double Of(const LatencyHistogram& latencies) const {
    if (!quantile) return latencies.mean().count();
    return (*quantile == 1 ? latencies.max() : latencies.Quantile(*quantile)).count();
  }
};

constexpr std::array<Statistic, 6> kStatistics = {{{"mean", "mean_us", std::nullopt},
                                                   {"p50", "p50_us", 0.5},
                                                   {"p90", "p90_us", 0.9},
                                                   {"p99", "p99_us", 0.99},
                                                   {"p99.9", "p999_us", 0.999},
                                                   {"max", "max_us", 1}}};

double RequestsPerSecond(const Measurement& measurement) {
  return static_cast<double>(measurement.latencies.count()) / measurement.elapsed.count();
}

}  // namespace

std::string FormatText(const Measurement& measurement) {
  const LatencyHistogram& latencies = measurement.latencies;
  std::string text = absl::StrFormat("%d requests in %.3f s: %.1f a second, %d failures\n",
                                     latencies.count(), measurement.elapsed.count(),
                                     RequestsPerSecond(measurement), measurement.failures);
  if (latencies.count() == 0) return text;
  for (const Statistic& statistic : kStatistics) {
    absl::StrAppendFormat(&text, "  %-6s%14.3f us\n", statistic.label, statistic.Of(latencies));
  }
  return text;
}

std::string FormatJson(const Measurement& measurement) {
  const LatencyHistogram& latencies = measurement.latencies;
  std::string json = absl::StrFormat(
      R"({"requests": %d, "failures": %d, "seconds": %.9f, "qps": %.6f)", latencies.count(),
      measurement.failures, measurement.elapsed.count(), RequestsPerSecond(measurement));
  for (const Statistic& statistic : kStatistics) {
    absl::StrAppendFormat(
        &json, R"(, "%s": %s)", statistic.key,
        latencies.count() > 0 ? absl::StrFormat("%.3f", statistic.Of(latencies)) : "null");
  }
  return json + "}\n";
}

}  // namespace tenon
