// Gathers, for the ops that build on them with ComputeContext::Apply.
#ifndef TENON_OPS_ARRAY_GATHER_H_
#define TENON_OPS_ARRAY_GATHER_H_

#include <cstdint>

#include "ops/engines/gather.h"

namespace tenon {

// These take a table and its indices.
absl::Status PrepareGather(PrepareContext& c, int64_t axis, int64_t batch_dims);
absl::Status PrepareGatherNd(PrepareContext& c, BadIndices policy);

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_GATHER_H_
