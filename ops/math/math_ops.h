// The files of this family.
#ifndef TENON_OPS_MATH_MATH_OPS_H_
#define TENON_OPS_MATH_MATH_OPS_H_

#include "tenon/op_registry.h"

namespace tenon {

void RegisterActivations(OpRegistry& ops);
void RegisterArithmetic(OpRegistry& ops);
void RegisterBitwise(OpRegistry& ops);
void RegisterCast(OpRegistry& ops);
void RegisterComparisons(OpRegistry& ops);
void RegisterComplex(OpRegistry& ops);
void RegisterDivision(OpRegistry& ops);
void RegisterFloats(OpRegistry& ops);
void RegisterFused(OpRegistry& ops);
void RegisterHistograms(OpRegistry& ops);
void RegisterRange(OpRegistry& ops);
void RegisterReductions(OpRegistry& ops);
void RegisterScans(OpRegistry& ops);
void RegisterSegments(OpRegistry& ops);
void RegisterSelect(OpRegistry& ops);
void RegisterSoftmax(OpRegistry& ops);
void RegisterSpecialFunctions(OpRegistry& ops);
void RegisterSpecialIntegrals(OpRegistry& ops);
void RegisterTrigonometry(OpRegistry& ops);
void RegisterUnaryMath(OpRegistry& ops);

}  // namespace tenon

#endif  // TENON_OPS_MATH_MATH_OPS_H_
