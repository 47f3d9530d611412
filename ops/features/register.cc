#include "ops/families.h"
#include "ops/features/feature_ops.h"

namespace tenon {

void RegisterFeatureOps(OpRegistry& ops) {
  RegisterAsString(ops);
  RegisterEmbeddingBagOps(ops);
  RegisterHashBucketOps(ops);
  RegisterParseExampleOps(ops);
  RegisterParseStepOps(ops);
  RegisterSparseOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterStringOps(ops);
}

}  // namespace tenon
