#include "ops/families.h"

namespace tenon {

void RegisterFeatureOps(OpRegistry&) {}

}  // namespace tenon
