// The files of this family: what StableHLO and tf.Xla* ops need beyond TensorFlow's own ops. Only
// compiler/hlo/ makes these ops.
#ifndef TENON_OPS_HLO_HLO_OPS_H_
#define TENON_OPS_HLO_HLO_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterHloAssertion(OpRegistry& ops);
void RegisterHloElementwise(OpRegistry& ops);
void RegisterHloFactorizations(OpRegistry& ops);
void RegisterHloIndexing(OpRegistry& ops);
void RegisterHloSlicing(OpRegistry& ops);
void RegisterHloSort(OpRegistry& ops);
void RegisterHloThreeFry(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_HLO_HLO_OPS_H_
