// Choosing among the copies of a vector kernel.
//
// Each .cc file in this folder is compiled once for every target, through Highway's
// foreach_target.h. Highway's own dispatch lives in libhwy, whose static initializer takes 4 ms, so
// only its headers are used and the choice is made here.
#ifndef TENON_OPS_SIMD_TARGET_H_
#define TENON_OPS_SIMD_TARGET_H_

#include <string_view>
#include <type_traits>
#include <vector>

namespace tenon::simd {

// The baseline is what the compiler may assume of every CPU: portable code on x86-64, NEON on Arm.
enum class Target { kBaseline, kAvx2, kAvx512 };

std::string_view NameOf(Target target);

// Those that this CPU can run, the best last.
std::vector<Target> SupportedTargets();

// The best one, or the one that the environment variable TENON_SIMD names if the CPU has it.
Target ActiveTarget();

// For tests and benchmarks: Prepare steps choose `target` while this lives.
class ScopedTarget {
 public:
  explicit ScopedTarget(Target target);
  ScopedTarget(const ScopedTarget&) = delete;
  ScopedTarget& operator=(const ScopedTarget&) = delete;
  ~ScopedTarget();

 private:
  Target previous_;
};

template <typename F>
F* Choose(F* baseline, std::type_identity_t<F*> avx2, std::type_identity_t<F*> avx512) {
  const Target target = ActiveTarget();
  if (target >= Target::kAvx512 && avx512 != nullptr) return avx512;
  if (target >= Target::kAvx2 && avx2 != nullptr) return avx2;
  return baseline;
}

}  // namespace tenon::simd

// A pointer to the active target's copy of `function`. Use it under `#if HWY_ONCE`, and from
// Prepare rather than from the kernel.
#define TENON_SIMD_CHOOSE(function)                                                \
  ::tenon::simd::Choose(&HWY_STATIC_DISPATCH(function), HWY_CHOOSE_AVX2(function), \
                        HWY_CHOOSE_AVX3(function))

#endif  // TENON_OPS_SIMD_TARGET_H_
