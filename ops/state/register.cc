#include "ops/families.h"
#include "ops/state/state_ops.h"

namespace tenon {

void RegisterStateOps(OpRegistry& ops) {
  RegisterConditionOps(ops);
  RegisterListArithmetic(ops);
  RegisterListBulkOps(ops);
  RegisterListItemOps(ops);
  RegisterOptionalOps(ops);
  RegisterTableOps(ops);
  RegisterTrainingOps(ops);
  RegisterVariableOps(ops);
  RegisterVariableScatterOps(ops);
}

}  // namespace tenon
