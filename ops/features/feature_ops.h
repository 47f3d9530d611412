// The files of this family.
#ifndef TENON_OPS_FEATURES_FEATURE_OPS_H_
#define TENON_OPS_FEATURES_FEATURE_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterAsString(OpRegistry& ops);
void RegisterByteOps(OpRegistry& ops);
void RegisterCrossOps(OpRegistry& ops);
void RegisterEmbeddingBagOps(OpRegistry& ops);
void RegisterGroupJoiningOps(OpRegistry& ops);
void RegisterHashBucketOps(OpRegistry& ops);
void RegisterParseExampleOps(OpRegistry& ops);
void RegisterParseSequenceExample(OpRegistry& ops);
void RegisterParseStepOps(OpRegistry& ops);
void RegisterRaggedOps(OpRegistry& ops);
void RegisterRaggedVariantOps(OpRegistry& ops);
void RegisterRegexOps(OpRegistry& ops);
void RegisterRowBincountOps(OpRegistry& ops);
void RegisterSetOps(OpRegistry& ops);
void RegisterSparseLayoutOps(OpRegistry& ops);
void RegisterSparseMatMul(OpRegistry& ops);
void RegisterSparseMathOps(OpRegistry& ops);
void RegisterSparseOps(OpRegistry& ops);
void RegisterSparseSegmentOps(OpRegistry& ops);
void RegisterStringFormat(OpRegistry& ops);
void RegisterStringOps(OpRegistry& ops);
void RegisterTensorProtoOps(OpRegistry& ops);
void RegisterTextOps(OpRegistry& ops);
void RegisterTextParsingOps(OpRegistry& ops);
void RegisterTokenOps(OpRegistry& ops);
void RegisterUnicodeOps(OpRegistry& ops);
void RegisterUnicodeScript(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_FEATURE_OPS_H_
