// The host's say in how requests are batched, and what came of it. docs/batching.md is the guide.
#ifndef TENON_BATCHING_H_
#define TENON_BATCHING_H_

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tenon/attribute.h"

namespace tenon {

// Low counts only where low_priority_max_batch_size opens a lane for it.
enum class Priority : uint8_t { kNormal, kLow };

struct BatchingOptions {
  // False makes each BatchFunction a plain call.
  bool enabled = true;

  // Replaces attributes of every BatchFunction, by TensorFlow's names:
  // {{"max_batch_size", int64_t{32}}, {"allowed_batch_sizes", std::vector<int64_t>{8, 32}}}.
  Attributes overrides;

  // Signatures to batch as a whole, though the model does not say so. Unless `overrides` says
  // otherwise they use the eager policy, with batches of up to 64 rows.
  std::vector<std::string> signatures;

  // Batches those even where the compiler could not show that each row of the outputs depends only
  // on the same row of the inputs. If that is not so, requests change each other's answers.
  bool assume_independent_rows = false;
};

struct Histogram {
  static constexpr int kNumBuckets = 32;

  // Bucket 0 counts zeros. Each other counts values above the last one's bound and up to its own.
  static constexpr int64_t UpperBound(int bucket) { return (int64_t{1} << bucket) / 2; }

  void Add(int64_t value);
  double Mean() const { return count == 0 ? 0 : static_cast<double>(sum) / count; }

  std::array<int64_t, kNumBuckets> buckets = {};  // The last has no bound.
  int64_t count = 0;
  int64_t sum = 0;
};

// One queue's history since the model was loaded.
struct BatchStats {
  std::string container;
  std::string shared_name;
  std::string queue;

  int64_t admitted = 0;     // Requests.
  int64_t refused = 0;      // Requests that found the queue full.
  int64_t abandoned = 0;    // Requests that expired or were cancelled while they waited.
  int64_t reruns = 0;       // Of parts of failed batches.
  int64_t queued_rows = 0;  // Now.

  Histogram batch_rows;    // For each batch, without its padding.
  Histogram padding_rows;  // For each batch.
  Histogram queue_micros;  // For each request, or each piece of a split one.
};

// In Prometheus's text format, with `model` as a label.
std::string PrometheusText(std::span<const BatchStats> stats, const std::string& model);

}  // namespace tenon

#endif  // TENON_BATCHING_H_
