#include <algorithm>
#include <bit>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tenon/batching.h"
#include "tenon/status.h"

namespace tenon {
namespace {

std::string Label(const char* name, const std::string& value) {
  return Cat(name, "=\"",
             absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}), '"');
}

class Exposition {
 public:
  Exposition(std::span<const BatchStats> stats, const std::string& model) : stats_(stats) {
    for (const BatchStats& queue : stats) {
      labels_.push_back(Cat(Label("model", model), ',', Label("container", queue.container), ',',
                            Label("shared_name", queue.shared_name), ',',
                            Label("queue", queue.queue)));
    }
  }

  void Add(const std::string& name, const char* type, const char* help,
           int64_t BatchStats::* value) {
    Describe(name, type, help);
    for (size_t i = 0; i < stats_.size(); ++i) Sample(name, labels_[i], stats_[i].*value);
  }

  // `per_unit` recorded values make one of the unit that the name gives.
  void Add(const std::string& name, const char* help, Histogram BatchStats::* member,
           double per_unit = 1) {
    Describe(name, "histogram", help);
    for (size_t i = 0; i < stats_.size(); ++i) {
      const Histogram& histogram = stats_[i].*member;
      int64_t so_far = 0;
      for (int bucket = 0; bucket < Histogram::kNumBuckets; ++bucket) {
        const bool is_last = bucket == Histogram::kNumBuckets - 1;
        const std::string bound =
            is_last ? "+Inf" : Spell(Histogram::UpperBound(bucket) / per_unit);
        so_far += histogram.buckets[bucket];
        Sample(name + "_bucket", Cat(labels_[i], ',', Label("le", bound)), so_far);
      }
      Sample(name + "_sum", labels_[i], Spell(histogram.sum / per_unit));
      Sample(name + "_count", labels_[i], histogram.count);
    }
  }

  std::string text() && { return std::move(text_); }

 private:
  static std::string Spell(double value) { return absl::StrFormat("%.15g", value); }

  void Describe(const std::string& name, const char* type, const char* help) {
    text_ += Cat("# HELP ", name, ' ', help, "\n# TYPE ", name, ' ', type, '\n');
  }
  void Sample(const std::string& name, const std::string& labels, const auto& value) {
    text_ += Cat(name, '{', labels, "} ", value, '\n');
  }

  std::span<const BatchStats> stats_;
  std::vector<std::string> labels_;
  std::string text_;
};

}  // namespace

void Histogram::Add(int64_t value) {
  const int bucket =
      value <= 0 ? 0 : 1 + static_cast<int>(std::bit_width(static_cast<uint64_t>(value - 1)));
  ++buckets[std::min(bucket, kNumBuckets - 1)];
  ++count;
  sum += value;
}

std::string PrometheusText(std::span<const BatchStats> stats, const std::string& model) {
  Exposition out(stats, model);
  out.Add("tenon_batch_admitted_total", "counter", "Requests queued.", &BatchStats::admitted);
  out.Add("tenon_batch_refused_total", "counter", "Requests that found the queue full.",
          &BatchStats::refused);
  out.Add("tenon_batch_abandoned_total", "counter", "Requests that stopped while queued.",
          &BatchStats::abandoned);
  out.Add("tenon_batch_reruns_total", "counter", "Reruns of parts of failed batches.",
          &BatchStats::reruns);
  out.Add("tenon_batch_queued_rows", "gauge", "Rows waiting now.", &BatchStats::queued_rows);
  out.Add("tenon_batch_rows", "Rows in a batch, without padding.", &BatchStats::batch_rows);
  out.Add("tenon_batch_padding_rows", "Rows of padding in a batch.", &BatchStats::padding_rows);
  out.Add("tenon_batch_queue_seconds", "Time from arrival to the start of the batch.",
          &BatchStats::queue_micros, 1e6);
  return std::move(out).text();
}

}  // namespace tenon
