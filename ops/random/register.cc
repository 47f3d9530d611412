#include "ops/families.h"
#include "ops/random/random_ops.h"

namespace tenon {

void RegisterRandomOps(OpRegistry& ops) { RegisterSamplingOps(ops); }

}  // namespace tenon
