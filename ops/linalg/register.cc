#include "ops/families.h"
#include "ops/linalg/linalg_ops.h"

namespace tenon {

void RegisterLinalgOps(OpRegistry& ops) {
  RegisterDecompositions(ops);
  RegisterSolvers(ops);
}

}  // namespace tenon
