#include "ops/families.h"
#include "ops/quantized/quantized_ops.h"

namespace tenon {

void RegisterQuantizedOps(OpRegistry& ops) {
  RegisterFakeQuantOps(ops);
  RegisterIntegerProductOps(ops);
  RegisterPackWeightsOp(ops);
  RegisterRangeQuantizationOps(ops);
  RegisterUniformQuantizationOps(ops);
}

}  // namespace tenon
