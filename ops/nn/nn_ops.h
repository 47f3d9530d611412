// The files of this family.
#ifndef TENON_OPS_NN_NN_OPS_H_
#define TENON_OPS_NN_NN_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterBatchNormOps(OpRegistry& ops);
void RegisterConvolutionOps(OpRegistry& ops);
void RegisterCrossEntropyOps(OpRegistry& ops);
void RegisterCtcOps(OpRegistry& ops);
void RegisterEinsumOp(OpRegistry& ops);
void RegisterFusedConvolutionOps(OpRegistry& ops);
void RegisterLrnOp(OpRegistry& ops);
void RegisterMatMulOps(OpRegistry& ops);
void RegisterPackWeightsOp(OpRegistry& ops);
void RegisterPackedMatMulOp(OpRegistry& ops);
void RegisterPoolingOps(OpRegistry& ops);
void RegisterRecurrentOps(OpRegistry& ops);
void RegisterTopKOps(OpRegistry& ops);
void RegisterTransposedConvolutionOps(OpRegistry& ops);
void RegisterWindowMaxima(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_NN_NN_OPS_H_
