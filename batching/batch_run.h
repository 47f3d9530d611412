// Running a batch: join, call, and cut the results apart again.
#ifndef TENON_BATCHING_BATCH_RUN_H_
#define TENON_BATCHING_BATCH_RUN_H_

#include "batching/scheduler.h"

namespace tenon::batching {

// A Scheduler::RunBatch for tasks that are BatchRequests. It answers each of them.
//
// If a function without side effects fails, each half of the batch runs again, and so on down to
// the guilty requests. One guilty request among n costs 2 log n reruns, and n of them 2n - 2.
void RunBatch(Scheduler& scheduler, int queue, Batch batch);

}  // namespace tenon::batching

#endif  // TENON_BATCHING_BATCH_RUN_H_
