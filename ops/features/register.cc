#include "ops/families.h"
#include "ops/features/feature_ops.h"

namespace tenon {

void RegisterFeatureOps(OpRegistry& ops) {
  RegisterAsString(ops);
  RegisterHashBucketOps(ops);
  RegisterParseExampleOps(ops);
  RegisterSparseOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterStringOps(ops);
}

}  // namespace tenon
