// The files of this family, and what they share.
#ifndef TENON_OPS_STATE_STATE_OPS_H_
#define TENON_OPS_STATE_STATE_OPS_H_

#include <string>
#include <string_view>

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

// The shape rule of an op whose results are all scalars, as handles are.
inline absl::Status ScalarResults(PrepareContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {});
  return absl::OkStatus();
}

// The key for InitContext::DeclareResource. Without a shared name, a node has its own resource.
inline std::string ResourceKey(std::string_view kind, std::string_view container,
                               std::string_view shared_name) {
  if (shared_name.empty()) return {};
  return Cat(kind, ' ', container.empty() ? "localhost" : container, ' ', shared_name);
}

}  // namespace tenon

#endif  // TENON_OPS_STATE_STATE_OPS_H_
