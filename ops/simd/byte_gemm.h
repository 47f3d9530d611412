// Integer products on CPUs that add four products of bytes in one step. See
// engines/integer_gemm.h.
#ifndef TENON_OPS_SIMD_BYTE_GEMM_H_
#define TENON_OPS_SIMD_BYTE_GEMM_H_

#include <cstdint>

namespace tenon::simd {

// C = (A - offset of its row) B, where B is whole panels and k is a multiple of 4.
struct ByteBlock {
  int64_t rows;
  int64_t k;
  int64_t columns;
  const uint8_t* a;
  int64_t a_stride;
  const int32_t* a_offsets;
  const int8_t* b;
  const int32_t* b_sums;  // Of each column.
  int32_t* c;
  int64_t c_stride;
};

using ByteKernel = void(const ByteBlock& block);

// Null unless the active target is AVX-512, and the CPU has VNNI.
ByteKernel* ChooseByteKernel();

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_BYTE_GEMM_H_
