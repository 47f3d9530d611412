// The files of this family.
#ifndef TENON_OPS_FEATURES_FEATURES_OPS_H_
#define TENON_OPS_FEATURES_FEATURES_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterCrossOps(OpRegistry& ops);
void RegisterEmbeddingBagOps(OpRegistry& ops);
void RegisterParseExampleOps(OpRegistry& ops);
void RegisterParseSequenceExample(OpRegistry& ops);
void RegisterParseStepOps(OpRegistry& ops);
void RegisterTensorProtoOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_FEATURES_FEATURES_OPS_H_
