// The files of this family.
#ifndef TENON_OPS_ARRAY_ARRAY_OPS_H_
#define TENON_OPS_ARRAY_ARRAY_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterBoundOps(OpRegistry& ops);
void RegisterDataFormatOps(OpRegistry& ops);
void RegisterDiagonalOps(OpRegistry& ops);
void RegisterFillOps(OpRegistry& ops);
void RegisterGatherConcat(OpRegistry& ops);
void RegisterGatherOps(OpRegistry& ops);
void RegisterIdentityOps(OpRegistry& ops);
void RegisterIndexMathOps(OpRegistry& ops);
void RegisterJoinOps(OpRegistry& ops);
void RegisterLayoutOps(OpRegistry& ops);
void RegisterPartitionOps(OpRegistry& ops);
void RegisterScatterOps(OpRegistry& ops);
void RegisterShapeOps(OpRegistry& ops);
void RegisterShiftOps(OpRegistry& ops);
void RegisterSliceOps(OpRegistry& ops);
void RegisterSpaceOps(OpRegistry& ops);
void RegisterUniqueOps(OpRegistry& ops);
void RegisterWhereOp(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_ARRAY_ARRAY_OPS_H_
