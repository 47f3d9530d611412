#include "ops/families.h"
#include "ops/features/features_ops.h"

namespace tenon {

void RegisterFeatureOps(OpRegistry& ops) {
  RegisterCrossOps(ops);
  RegisterEmbeddingBagOps(ops);
  RegisterParseExampleOps(ops);
  RegisterParseSequenceExample(ops);
  RegisterParseStepOps(ops);
  RegisterTensorProtoOps(ops);
}

}  // namespace tenon
