// The files of this family.
#ifndef TENON_OPS_STATE_STATE_OPS_H_
#define TENON_OPS_STATE_STATE_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterConditionOps(OpRegistry& ops);
void RegisterListArithmetic(OpRegistry& ops);
void RegisterListBulkOps(OpRegistry& ops);
void RegisterListItemOps(OpRegistry& ops);
void RegisterOptionalOps(OpRegistry& ops);
void RegisterTableOps(OpRegistry& ops);
void RegisterTrainingOps(OpRegistry& ops);
void RegisterVariableOps(OpRegistry& ops);
void RegisterVariableScatterOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_STATE_STATE_OPS_H_
