#include "ops/families.h"

namespace tenon {

void RegisterArrayOps(OpRegistry&) {}

}  // namespace tenon
