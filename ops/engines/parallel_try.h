// A ParallelFor whose body can fail.
#ifndef TENON_OPS_ENGINES_PARALLEL_TRY_H_
#define TENON_OPS_ENGINES_PARALLEL_TRY_H_

#include <cstdint>
#include <mutex>
#include <utility>

#include "tenon/op_context.h"

namespace tenon {

// `body(begin, end)` returns a status. The earliest range's failure is the one reported.
template <typename Body>
absl::Status ParallelTry(const Parallelism& threads, int64_t count, double nanos_each,
                         const Body& body) {
  std::mutex mutex;
  absl::Status failure;
  int64_t failed_from = count + 1;
  threads.ParallelFor(count, nanos_each, [&](int64_t begin, int64_t end, int) {
    absl::Status status = body(begin, end);
    if (status.ok()) return;
    const std::lock_guard lock(mutex);
    if (begin > failed_from) return;
    failed_from = begin;
    failure = std::move(status);
  });
  return failure;
}

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_PARALLEL_TRY_H_
