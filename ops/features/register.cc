#include "ops/families.h"
#include "ops/features/feature_ops.h"

namespace tenon {

void RegisterFeatureOps(OpRegistry& ops) {
  RegisterAsString(ops);
  RegisterByteOps(ops);
  RegisterCrossOps(ops);
  RegisterEmbeddingBagOps(ops);
  RegisterGroupJoiningOps(ops);
  RegisterHashBucketOps(ops);
  RegisterParseExampleOps(ops);
  RegisterParseSequenceExample(ops);
  RegisterParseStepOps(ops);
  RegisterRaggedOps(ops);
  RegisterRaggedVariantOps(ops);
  RegisterRegexOps(ops);
  RegisterRowBincountOps(ops);
  RegisterSetOps(ops);
  RegisterSparseLayoutOps(ops);
  RegisterSparseMatMul(ops);
  RegisterSparseMathOps(ops);
  RegisterSparseOps(ops);
  RegisterSparseSegmentOps(ops);
  RegisterStringFormat(ops);
  RegisterStringOps(ops);
  RegisterTensorProtoOps(ops);
  RegisterTextOps(ops);
  RegisterTextParsingOps(ops);
  RegisterTokenOps(ops);
  RegisterUnicodeOps(ops);
  RegisterUnicodeScript(ops);
}

}  // namespace tenon
