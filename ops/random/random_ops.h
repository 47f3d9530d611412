// The files of this family.
#ifndef TENON_OPS_RANDOM_RANDOM_OPS_H_
#define TENON_OPS_RANDOM_RANDOM_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterSamplingOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_RANDOM_RANDOM_OPS_H_
