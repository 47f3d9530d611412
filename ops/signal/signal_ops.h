// The files of this family.
#ifndef TENON_OPS_SIGNAL_SIGNAL_OPS_H_
#define TENON_OPS_SIGNAL_SIGNAL_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterAudioFeatureOps(OpRegistry& ops);
void RegisterFftOps(OpRegistry& ops);
void RegisterWavOps(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_SIGNAL_SIGNAL_OPS_H_
