#include "ops/families.h"

namespace tenon {

void RegisterNnOps(OpRegistry&) {}

}  // namespace tenon
