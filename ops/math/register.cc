#include "ops/math/register.h"

#include "ops/families.h"

namespace tenon {

void RegisterMathOps(OpRegistry& ops) {
  RegisterActivations(ops);
  RegisterArithmetic(ops);
  RegisterCast(ops);
  RegisterComparisons(ops);
  RegisterDivision(ops);
  RegisterFused(ops);
  RegisterRange(ops);
  RegisterReductions(ops);
  RegisterSelect(ops);
  RegisterSoftmax(ops);
  RegisterUnaryMath(ops);
}

}  // namespace tenon
