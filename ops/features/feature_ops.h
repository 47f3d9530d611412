// The files of this family.
#ifndef TENON_OPS_FEATURES_FEATURE_OPS_H_
#define TENON_OPS_FEATURES_FEATURE_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterAsString(OpRegistry& ops);
void RegisterEmbeddingBagOps(OpRegistry& ops);
void RegisterHashBucketOps(OpRegistry& ops);
void RegisterParseExampleOps(OpRegistry& ops);
void RegisterParseStepOps(OpRegistry& ops);
void RegisterSparseOps(OpRegistry& ops);
void RegisterSparseSegmentOps(OpRegistry& ops);
void RegisterStringOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_FEATURE_OPS_H_
