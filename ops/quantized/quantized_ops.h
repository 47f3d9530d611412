// The files of this family. A quantized tensor is its storage integers.
#ifndef TENON_OPS_QUANTIZED_QUANTIZED_OPS_H_
#define TENON_OPS_QUANTIZED_QUANTIZED_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterFakeQuantOps(OpRegistry& ops);
void RegisterIntegerProductOps(OpRegistry& ops);
void RegisterRangeQuantizationOps(OpRegistry& ops);
void RegisterUniformQuantizationOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_QUANTIZED_QUANTIZED_OPS_H_
