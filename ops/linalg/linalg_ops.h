// The files of this family.
#ifndef TENON_OPS_LINALG_LINALG_OPS_H_
#define TENON_OPS_LINALG_LINALG_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterDecompositions(OpRegistry& ops);
void RegisterSolvers(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_LINALG_LINALG_OPS_H_
