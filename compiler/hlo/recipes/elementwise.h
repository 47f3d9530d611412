// Elementwise ops. Their operands have one shape, to which explicit broadcasts bring them. Those
// are taken off, since tf ops broadcast by themselves.
#ifndef TENON_COMPILER_HLO_ELEMENTWISE_H_
#define TENON_COMPILER_HLO_ELEMENTWISE_H_

#include "compiler/hlo/recipes/lowering.h"

namespace tenon::compiler::hlo {

// Computes an op's result from `x`, its operands, whose shapes may need broadcasting.
using ElementFunction = Value (*)(Lowering& e, const Values& x);

Values ApplyElementwise(Lowering& e, ElementFunction function);

// The `lower` of a Recipe.
template <ElementFunction kFunction>
Values Elementwise(Lowering& e) {
  return ApplyElementwise(e, kFunction);
}

inline bool IsComplex(Value x) { return kComplexTypes.contains(DTypeOf(x)); }

inline DType UnsignedOfSize(size_t bytes) {
  if (bytes <= 2) return bytes == 1 ? DType::kUint8 : DType::kUint16;
  return bytes == 4 ? DType::kUint32 : DType::kUint64;
}

// `op` is "Maximum" or "Minimum".
Value Bounded(Emitter& e, std::string_view op, Value x, Value bound);

// Integers that order the floats `x` as -NaN < -inf < -0 < 0 < inf < NaN.
Value TotalOrder(Emitter& e, Value x);

}  // namespace tenon::compiler::hlo

#endif  // TENON_COMPILER_HLO_ELEMENTWISE_H_
