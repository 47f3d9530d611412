// The ways to batch that `tenon bench --tune` tries.
#ifndef TENON_TOOLS_TENON_BENCH_TUNING_H_
#define TENON_TOOLS_TENON_BENCH_TUNING_H_

#include <vector>

#include "tools/tenon/bench/batching_flags.h"
#include "tools/tenon/bench/latency_histogram.h"

namespace tenon {

// `given` comes first, and its settings hold in all that batch. `is_batched` says whether the model
// has a batch queue under `given`; if not, the others batch the whole function.
std::vector<BatchingFlags> BatchingCandidates(const BatchingFlags& given, bool is_batched,
                                              Microseconds target, int cores);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_TUNING_H_
