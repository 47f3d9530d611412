#include "ops/families.h"
#include "ops/nn/nn_ops.h"

namespace tenon {

void RegisterNnOps(OpRegistry& ops) {
  RegisterMatMulOps(ops);
  RegisterPackedMatMulOp(ops);
}

}  // namespace tenon
