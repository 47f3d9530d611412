#include "ops/array/array_ops.h"
#include "ops/families.h"

namespace tenon {

void RegisterArrayOps(OpRegistry& ops) {
  RegisterFillOps(ops);
  RegisterGatherConcat(ops);
  RegisterGatherOps(ops);
  RegisterIdentityOps(ops);
  RegisterJoinOps(ops);
  RegisterLayoutOps(ops);
  RegisterSearchOps(ops);
  RegisterShapeOps(ops);
  RegisterSliceOps(ops);
}

}  // namespace tenon
