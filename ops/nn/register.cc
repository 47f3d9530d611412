#include "ops/families.h"
#include "ops/nn/nn_ops.h"

namespace tenon {

void RegisterNnOps(OpRegistry& ops) {
  RegisterBatchNormOps(ops);
  RegisterConvolutionOps(ops);
  RegisterFusedConvolutionOps(ops);
  RegisterMatMulOps(ops);
  RegisterPackedMatMulOp(ops);
  RegisterPoolingOps(ops);
}

}  // namespace tenon
