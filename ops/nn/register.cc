#include "ops/families.h"
#include "ops/nn/nn_ops.h"

namespace tenon {

void RegisterNnOps(OpRegistry& ops) {
  RegisterBatchNormOps(ops);
  RegisterConvolutionOps(ops);
  RegisterCrossEntropyOps(ops);
  RegisterCtcOps(ops);
  RegisterEinsumOp(ops);
  RegisterFusedConvolutionOps(ops);
  RegisterLrnOp(ops);
  RegisterMatMulOps(ops);
  RegisterPackWeightsOp(ops);
  RegisterPackedMatMulOp(ops);
  RegisterPoolingOps(ops);
  RegisterRecurrentOps(ops);
  RegisterTopKOps(ops);
  RegisterTransposedConvolutionOps(ops);
  RegisterWindowMaxima(ops);
}

}  // namespace tenon
