#include "tools/tenon/bench/report.h"

#include <array>
#include <optional>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "api/text.h"

namespace tenon {
namespace {

struct Statistic {
  const char* label;
  const char* key;
  Microseconds Latencies::* member;

  std::optional<double> Of(const Measurement& measurement) const {
    if (!measurement.latencies) return std::nullopt;
    return (*measurement.latencies.*member).count();
  }
};

constexpr Statistic kP50 = {"p50", "p50_us", &Latencies::p50};
constexpr Statistic kP99 = {"p99", "p99_us", &Latencies::p99};
constexpr Statistic kP999 = {"p99.9", "p999_us", &Latencies::p999};
constexpr std::array<Statistic, 6> kStatistics = {{{"mean", "mean_us", &Latencies::mean},
                                                   kP50,
                                                   {"p90", "p90_us", &Latencies::p90},
                                                   kP99,
                                                   kP999,
                                                   {"max", "max_us", &Latencies::max}}};

std::optional<double> CpuMicrosEach(const Measurement& measurement) {
  if (measurement.requests == 0) return std::nullopt;
  return Microseconds(measurement.cpu).count() / measurement.requests;
}

std::optional<double> MeanBatch(const Measurement& measurement) {
  Histogram all;
  for (const BatchStats& queue : measurement.batches) {
    all.count += queue.batch_rows.count;
    all.sum += queue.batch_rows.sum;
  }
  return all.count > 0 ? std::optional(all.Mean()) : std::nullopt;
}

// Such as "1: 5.0%, 33-64: 95.0%".
std::string FormatShares(const Histogram& histogram) {
  std::vector<std::string> shares;
  for (int bucket = 1; bucket < Histogram::kNumBuckets; ++bucket) {
    if (histogram.buckets[bucket] == 0) continue;
    const int64_t least = Histogram::UpperBound(bucket - 1) + 1;
    const int64_t most = Histogram::UpperBound(bucket);
    shares.push_back(absl::StrFormat("%s%d: %.1f%%",
                                     least < most ? absl::StrFormat("%d-", least) : "", most,
                                     100.0 * histogram.buckets[bucket] / histogram.count));
  }
  return absl::StrJoin(shares, ", ");
}

std::string FormatQueue(const BatchStats& queue) {
  std::vector<std::string> names = {queue.container, queue.shared_name, queue.queue};
  std::erase(names, "");
  std::string text =
      absl::StrFormat("Batch queue \"%s\": %d admitted, %d refused, %d abandoned, %d reruns\n",
                      Legible(absl::StrJoin(names, " ")), queue.admitted, queue.refused,
                      queue.abandoned, queue.reruns);
  if (queue.batch_rows.count == 0) return text;
  return text + absl::StrFormat(
                    "  %d batches, on average of %.1f rows and %.1f of padding, after %.1f us in "
                    "the queue\n  By rows, %s\n",
                    queue.batch_rows.count, queue.batch_rows.Mean(), queue.padding_rows.Mean(),
                    queue.queue_micros.Mean(), FormatShares(queue.batch_rows));
}

JsonObject QueueToJson(const BatchStats& queue) {
  JsonObject by_rows;
  for (int bucket = 0; bucket < Histogram::kNumBuckets; ++bucket) {
    const int64_t count = queue.batch_rows.buckets[bucket];
    if (count > 0) by_rows.Count(std::to_string(Histogram::UpperBound(bucket)), count);
  }
  return JsonObject()
      .Text("container", queue.container)
      .Text("shared_name", queue.shared_name)
      .Text("queue", queue.queue)
      .Count("admitted", queue.admitted)
      .Count("refused", queue.refused)
      .Count("abandoned", queue.abandoned)
      .Count("reruns", queue.reruns)
      .Count("batches", queue.batch_rows.count)
      .Number("mean_rows", queue.batch_rows.Mean())
      .Number("mean_padding_rows", queue.padding_rows.Mean())
      .Number("mean_queue_us", queue.queue_micros.Mean())
      .Object("batches_by_rows", by_rows);
}

std::string Cell(std::optional<double> value) {
  return absl::StrFormat("%11s", value ? absl::StrFormat("%.1f", *value) : "-");
}

}  // namespace

std::string Describe(const Load& load) {
  if (const auto* rate = std::get_if<Rate>(&load)) {
    return absl::StrFormat("%.*f a second", rate->per_second < 100 ? 2 : 0, rate->per_second);
  }
  if (const auto* in_flight = std::get_if<InFlight>(&load)) {
    return absl::StrFormat("%d in flight", in_flight->count);
  }
  const int clients = std::get<Clients>(load).count;
  return absl::StrFormat("%d client%s", clients, clients == 1 ? "" : "s");
}

std::string FormatText(const Measurement& measurement) {
  std::string text =
      absl::StrFormat("%d requests in %.3f s: %.1f a second, %d failures\n", measurement.requests,
                      measurement.elapsed.count(), measurement.qps(), measurement.failures);
  const auto add = [&](const char* label, std::optional<double> micros, const char* note) {
    if (micros) absl::StrAppendFormat(&text, "  %-6s%14.3f us%s\n", label, *micros, note);
  };
  for (const Statistic& statistic : kStatistics)
    add(statistic.label, statistic.Of(measurement), "");
  add("CPU", CpuMicrosEach(measurement), " a request");
  if (std::holds_alternative<Rate>(measurement.load)) {
    add("late", measurement.mean_lateness.count(), " of the mean passed before the sending");
  }
  if (measurement.unsent > 0) {
    absl::StrAppendFormat(&text,
                          "Overloaded: about %d requests were never sent, and would have waited "
                          "longer still\n",
                          measurement.unsent);
  }
  for (const BatchStats& queue : measurement.batches) text += FormatQueue(queue);
  return text;
}

JsonObject ToJson(const Measurement& measurement) {
  JsonObject json;
  json.Count("requests", measurement.requests)
      .Count("failures", measurement.failures)
      .Number("seconds", measurement.elapsed.count(), 9)
      .Number("qps", measurement.qps(), 6);
  for (const Statistic& statistic : kStatistics) {
    json.Number(statistic.key, statistic.Of(measurement));
  }
  json.Number("cpu_us", CpuMicrosEach(measurement));
  if (const auto* rate = std::get_if<Rate>(&measurement.load)) {
    json.Number("rate", rate->per_second)
        .Number("late_us", measurement.mean_lateness.count())
        .Count("unsent", measurement.unsent);
  } else if (const auto* in_flight = std::get_if<InFlight>(&measurement.load)) {
    json.Count("inflight", in_flight->count);
  } else {
    json.Count("clients", std::get<Clients>(measurement.load).count);
  }
  std::vector<JsonObject> queues;
  queues.reserve(measurement.batches.size());
  for (const BatchStats& queue : measurement.batches) queues.push_back(QueueToJson(queue));
  return json.List("batch_queues", queues);
}

std::string TableHeading() {
  return absl::StrFormat("%18s%11s%11s%11s%11s%11s%11s%9s", "load", "served/s", "p50 us", "p99 us",
                         "p99.9 us", "CPU us", "batch", "lost");
}

std::string TableRow(const Measurement& measurement) {
  return absl::StrFormat("%18s%11.0f%s%s%s%s%s%9d", Describe(measurement.load), measurement.qps(),
                         Cell(kP50.Of(measurement)), Cell(kP99.Of(measurement)),
                         Cell(kP999.Of(measurement)), Cell(CpuMicrosEach(measurement)),
                         Cell(MeanBatch(measurement)), measurement.failures + measurement.unsent);
}

}  // namespace tenon
