// tf.BatchFunction. docs/batching.md says what its attributes mean.
#ifndef TENON_OPS_BATCHING_BATCH_FUNCTION_H_
#define TENON_OPS_BATCHING_BATCH_FUNCTION_H_

#include "batching/scheduler.h"
#include "tenon/op_registry.h"

namespace tenon {

// The built-in one has the real clock and the machine's cores.
void RegisterBatchFunction(OpRegistry& ops, batching::Clock& clock, int cores);

}  // namespace tenon

#endif  // TENON_OPS_BATCHING_BATCH_FUNCTION_H_
