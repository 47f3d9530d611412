// The ways to batch that `tenon bench --tune` tries.
#ifndef TENON_TOOLS_TENON_BENCH_TUNING_H_
#define TENON_TOOLS_TENON_BENCH_TUNING_H_

#include <vector>

#include "runtime/bytecode/program.h"
#include "tools/tenon/bench/batching_flags.h"
#include "tools/tenon/bench/latency_histogram.h"

namespace tenon {

// The most rows that a BatchFunction of `program` takes in a request; 0 if it has none.
int64_t LargestRequestOf(const Program& program);

// `given` comes first, and its settings hold in all that batch. None lowers `largest_request`,
// which is the model's; if that is 0, they batch the whole function.
std::vector<BatchingFlags> BatchingCandidates(const BatchingFlags& given, int64_t largest_request,
                                              Microseconds target, int cores);

}  // namespace tenon

#endif  // TENON_TOOLS_TENON_BENCH_TUNING_H_
