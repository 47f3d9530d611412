#include "ops/families.h"

namespace tenon {

void RegisterStateOps(OpRegistry&) {}

}  // namespace tenon
