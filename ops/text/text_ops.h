// The files of this family.
#ifndef TENON_OPS_TEXT_TEXT_OPS_H_
#define TENON_OPS_TEXT_TEXT_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterAsString(OpRegistry& ops);
void RegisterByteOps(OpRegistry& ops);
void RegisterCharacterOps(OpRegistry& ops);
void RegisterGroupJoiningOps(OpRegistry& ops);
void RegisterHashBucketOps(OpRegistry& ops);
void RegisterRegexOps(OpRegistry& ops);
void RegisterStringFormat(OpRegistry& ops);
void RegisterStringJoinOps(OpRegistry& ops);
void RegisterTextParsingOps(OpRegistry& ops);
void RegisterTokenOps(OpRegistry& ops);
void RegisterUnicodeOps(OpRegistry& ops);
void RegisterUnicodeScript(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_TEXT_TEXT_OPS_H_
