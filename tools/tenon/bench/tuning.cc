#include "tools/tenon/bench/tuning.h"

#include <algorithm>
#include <string>
#include <utility>

namespace tenon {
namespace {

using Settings = std::vector<std::pair<const char*, std::string>>;

// For batches of up to `rows`, a power of two. max_batch_size also bounds a request, so batches
// below the model's own are made by splitting.
Settings SizeSettings(int64_t rows, int64_t largest_request) {
  constexpr int64_t kQueuedRows = 4096;
  if (largest_request == 0) return {{"allowed_batch_sizes", Cat(rows)}};
  Settings settings = {
      {"max_enqueued_batches", Cat((std::max(kQueuedRows, largest_request) - 1) / rows + 1)},
      {"max_batch_size", Cat(std::max(rows, largest_request))}};
  if (rows < largest_request) {
    std::string sizes = "1";  // So that padding at most doubles a batch.
    for (int64_t size = 2; size <= rows; size *= 2) sizes += Cat(',', size);
    settings.emplace_back("allowed_batch_sizes", sizes);
    settings.emplace_back("enable_large_batch_splitting", "true");
  }
  return settings;
}

}  // namespace

int64_t LargestRequestOf(const Program& program) {
  int64_t largest = 0;
  for (const Node& node : program.nodes) {
    const auto* rows = std::get_if<int64_t>(FindAttribute(node.attributes, "max_batch_size"));
    if (node.op == "BatchFunction" && rows != nullptr) largest = std::max(largest, *rows);
  }
  return largest;
}

std::vector<BatchingFlags> BatchingCandidates(const BatchingFlags& given, int64_t largest_request,
                                              Microseconds target, int cores) {
  std::vector<BatchingFlags> candidates = {given};
  if (given.whole || largest_request > 0) candidates.push_back({.off = true});

  const Attributes pinned = given.ToOptions("").value_or(BatchingOptions{}).overrides;
  const auto is_pinned = [&](const char* name) { return FindAttribute(pinned, name) != nullptr; };
  const bool has_size = is_pinned("max_batch_size") || is_pinned("allowed_batch_sizes");
  const auto add = [&](int64_t threads, int64_t rows, Microseconds timeout) {
    constexpr Microseconds kLongestTimeout = std::chrono::milliseconds(100);
    Settings settings = has_size ? Settings() : SizeSettings(rows, largest_request);
    settings.emplace_back("num_batch_threads", Cat(threads));
    if (threads > 0) {
      const auto micros = static_cast<int64_t>(std::min(timeout, kLongestTimeout).count());
      settings.emplace_back("batch_timeout_micros", Cat(micros));
    }
    BatchingFlags flags = given;
    flags.whole = given.whole || largest_request == 0;
    for (const auto& [name, value] : settings) {
      if (!is_pinned(name)) flags.settings.push_back(Cat(name, '=', value));
    }
    if (std::ranges::find(candidates, flags) == candidates.end()) candidates.push_back(flags);
  };
  for (int64_t rows : {8, 32, 128}) {
    add(/*threads=*/0, rows, {});  // The eager policy.
    for (Microseconds timeout : {target / 20, target / 4}) add(cores, rows, timeout);
  }
  return candidates;
}

}  // namespace tenon
