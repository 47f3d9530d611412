// The flags that say how to batch.
#ifndef TENON_TOOLS_TENON_BENCH_BATCHING_FLAGS_H_
#define TENON_TOOLS_TENON_BENCH_BATCHING_FLAGS_H_

#include <string>
#include <vector>

#include "api/batching_setting.h"
#include "tenon/batching.h"
#include "tenon/status.h"

namespace tenon {

struct BatchingFlags {
  friend bool operator==(const BatchingFlags&, const BatchingFlags&) = default;

  // `function` is the one that `whole` batches.
  absl::StatusOr<BatchingOptions> ToOptions(const std::string& function) const;

  // As a shell takes them.
  std::string ToString() const;

  bool off = false;
  bool whole = false;
  bool assume_independent_rows = false;
  std::vector<std::string> settings;  // NAME=VALUE. The last of a name counts.
};

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_BATCHING_FLAGS_H_
