#include "ops/families.h"
#include "ops/math/math_ops.h"

namespace tenon {

void RegisterMathOps(OpRegistry& ops) {
  RegisterActivations(ops);
  RegisterArithmetic(ops);
  RegisterBitwise(ops);
  RegisterCast(ops);
  RegisterComparisons(ops);
  RegisterComplex(ops);
  RegisterDivision(ops);
  RegisterFloats(ops);
  RegisterFused(ops);
  RegisterHistograms(ops);
  RegisterRange(ops);
  RegisterReductions(ops);
  RegisterScans(ops);
  RegisterSegments(ops);
  RegisterSelect(ops);
  RegisterSoftmax(ops);
  RegisterSpecialFunctions(ops);
  RegisterSpecialIntegrals(ops);
  RegisterTrigonometry(ops);
  RegisterUnaryMath(ops);
}

}  // namespace tenon
