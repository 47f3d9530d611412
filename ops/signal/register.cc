#include "ops/families.h"
#include "ops/signal/signal_ops.h"

namespace tenon {

void RegisterSignalOps(OpRegistry& ops) {
  RegisterAudioFeatureOps(ops);
  RegisterFftOps(ops);
  RegisterWavOps(ops);
}

}  // namespace tenon
