#include "ops/simd/target.h"

#include <atomic>
#include <cstdlib>

#include "absl/strings/match.h"

namespace tenon::simd {
namespace {

Target DefaultTarget() {
  const std::vector<Target> targets = SupportedTargets();
  if (const char* wanted = std::getenv("TENON_SIMD")) {
    for (Target target : targets) {
      if (absl::EqualsIgnoreCase(std::string(NameOf(target)), wanted)) return target;
    }
  }
  return targets.back();
}

std::atomic<Target>& Active() {
  static std::atomic<Target> active = DefaultTarget();
  return active;
}

}  // namespace

std::string_view NameOf(Target target) {
  constexpr std::string_view kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(target)];
}

std::vector<Target> SupportedTargets() {
  std::vector<Target> targets = {Target::kBaseline};
#if defined(__x86_64__)
  __builtin_cpu_init();  // A host may get here from a static initializer.
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("f16c")) {
    targets.push_back(Target::kAvx2);
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
      targets.push_back(Target::kAvx512);
    }
  }
#endif
  return targets;
}

Target ActiveTarget() { return Active().load(std::memory_order_relaxed); }

ScopedTarget::ScopedTarget(Target target) : previous_(Active().exchange(target)) {}

ScopedTarget::~ScopedTarget() { Active().store(previous_); }

}  // namespace tenon::simd
