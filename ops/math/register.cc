#include "ops/families.h"

namespace tenon {

void RegisterMathOps(OpRegistry&) {}

}  // namespace tenon
