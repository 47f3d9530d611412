// The files of this family, and the ops of it that others build on with ComputeContext::Apply.
#ifndef TENON_OPS_ARRAY_ARRAY_OPS_H_
#define TENON_OPS_ARRAY_ARRAY_OPS_H_

#include <cstdint>

#include "ops/engines/gather.h"
#include "tenon/op_registry.h"

namespace tenon {

void RegisterFillOps(OpRegistry& ops);
void RegisterGatherConcat(OpRegistry& ops);
void RegisterGatherOps(OpRegistry& ops);
void RegisterIdentityOps(OpRegistry& ops);
void RegisterJoinOps(OpRegistry& ops);
void RegisterLayoutOps(OpRegistry& ops);
void RegisterSearchOps(OpRegistry& ops);
void RegisterShapeOps(OpRegistry& ops);
void RegisterSliceOps(OpRegistry& ops);

// Result i is the shape of operand i.
absl::Status PrepareShapes(PrepareContext& c);

// These take a table and its indices.
absl::Status PrepareGather(PrepareContext& c, int64_t axis, int64_t batch_dims);
absl::Status PrepareGatherNd(PrepareContext& c, BadIndices policy);

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_ARRAY_OPS_H_
