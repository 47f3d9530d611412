#include "ops/families.h"
#include "ops/hlo/hlo_ops.h"

namespace tenon {

void RegisterHloOps(OpRegistry& ops) {
  RegisterHloAssertion(ops);
  RegisterHloElementwise(ops);
  RegisterHloFactorizations(ops);
  RegisterHloIndexing(ops);
  RegisterHloSlicing(ops);
  RegisterHloSort(ops);
  RegisterHloThreeFry(ops);
}

}  // namespace tenon
