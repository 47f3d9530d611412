#include "ops/array/array_ops.h"
#include "ops/families.h"

namespace tenon {

void RegisterArrayOps(OpRegistry& ops) {
  RegisterBoundOps(ops);
  RegisterDataFormatOps(ops);
  RegisterDiagonalOps(ops);
  RegisterFillOps(ops);
  RegisterGatherConcat(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterIndexMathOps(ops);
  RegisterJoinOps(ops);
  RegisterLayoutOps(ops);
  RegisterPartitionOps(ops);
  RegisterScatterOps(ops);
  RegisterShapeOps(ops);
  RegisterShiftOps(ops);
  RegisterSliceOps(ops);
  RegisterSpaceOps(ops);
  RegisterUniqueOps(ops);
  RegisterWhereOp(ops);
}

}  // namespace tenon
