#include "ops/families.h"
#include "ops/quantized/quantized_ops.h"

namespace tenon {

void RegisterQuantizedOps(OpRegistry& ops) {
  RegisterFakeQuantOps(ops);
  RegisterIntegerProductOps(ops);
  RegisterRangeQuantizationOps(ops);
  RegisterUniformQuantizationOps(ops);
}

}  // namespace tenon
