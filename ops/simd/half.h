// Between float32 and the two 16-bit float types, which kernels compute as float32.
#ifndef TENON_OPS_SIMD_HALF_H_
#define TENON_OPS_SIMD_HALF_H_

#include <cstdint>

#include "ops/simd/float_function.h"
#include "tenon/dtype.h"

namespace tenon::simd {

inline constexpr TypeSet kHalfTypes{DType::kFloat16, DType::kBfloat16};

// `dtype` is one of kHalfTypes, and the arrays do not overlap. Narrowing rounds to even.
void Widen(DType dtype, const void* from, int64_t count, float* to);
void Narrow(DType dtype, const float* from, int64_t count, void* to);

// A loop on two float16 operands that both step along, or null. It exists only for the functions
// that are so cheap that copying tiles to float32 would double their time.
BlockLoop Float16Loop(FloatFunction function);

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_HALF_H_
