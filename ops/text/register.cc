#include "ops/families.h"
#include "ops/text/text_ops.h"

namespace tenon {

void RegisterTextOps(OpRegistry& ops) {
  RegisterAsString(ops);
  RegisterByteOps(ops);
  RegisterCharacterOps(ops);
  RegisterGroupJoiningOps(ops);
  RegisterHashBucketOps(ops);
  RegisterRegexOps(ops);
  RegisterStringFormat(ops);
  RegisterStringJoinOps(ops);
  RegisterTextParsingOps(ops);
  RegisterTokenOps(ops);
  RegisterUnicodeOps(ops);
  RegisterUnicodeScript(ops);
}

}  // namespace tenon
