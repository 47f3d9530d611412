// Lets the compiler vectorize a plain loop for AVX2 as well as for the baseline.
#ifndef TENON_OPS_SIMD_WIDE_VECTORS_H_
#define TENON_OPS_SIMD_WIDE_VECTORS_H_

#include "ops/simd/target.h"

namespace tenon::simd {

#ifdef __x86_64__
template <typename Body>
[[gnu::target("avx2"), gnu::flatten]] auto RunAsAvx2(Body body) {
  return body();
}
#endif

// Calls the widest copy of `body` that the CPU can run. The copies give the same bits. `body`
// should capture by value, or the compiler must assume that its stores change what it captured.
template <typename Body>
auto WithWideVectors(Body body) {
#ifdef __x86_64__
  if (ActiveTarget() != Target::kBaseline) return RunAsAvx2(body);
#endif
  return body();
}

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_WIDE_VECTORS_H_
