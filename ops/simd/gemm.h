// The vector kernels of ops/engines/gemm.h.
#ifndef TENON_OPS_SIMD_GEMM_H_
#define TENON_OPS_SIMD_GEMM_H_

#include <cstdint>

#include "ops/engines/gemm.h"

namespace tenon::simd {

using GemmKernel = void(const GemmSpec&, const GemmOperands&, const GemmBlock&);
GemmKernel* ChooseGemmKernel(const GemmSpec& spec);

// Writes the transpose of a [rows, columns] matrix. Strides count floats from row to row.
void TransposeFloats(const float* from, int64_t from_stride, int64_t rows, int64_t columns,
                     float* to, int64_t to_stride);

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_GEMM_H_
