#include "ops/simd/pooling.h"

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/pooling.cc"
#include "hwy/foreach_target.h"
// These come after it, to be read once for each target.
#include "hwy/highway.h"
#include "ops/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using D = hn::ScalableTag<float>;

template <PoolKind kKind, int kVectors, typename Lanes>
HWY_INLINE void PoolVectors(const float* first, const PoolBox& box, float parameter, Lanes some,
                            float* output) {
  const D d;
  const size_t lanes = hn::Lanes(d);
  hn::Vec<D> totals[kVectors];
  for (auto& total : totals) total = hn::Set(d, kKind == PoolKind::kAverage ? 0.0f : parameter);
  box.ForEachPixel([&](int64_t offset) HWY_ATTR {
    for (int i = 0; i < kVectors; ++i) {
      const auto value = some.Load(first + offset + i * lanes);
      totals[i] = kKind == PoolKind::kMax        ? AtLeast(totals[i], value)
                  : kKind == PoolKind::kMaxOrNan ? Maximum(totals[i], value)
                                                 : hn::Add(totals[i], value);
    }
  });
  for (int i = 0; i < kVectors; ++i) {
    if constexpr (kKind == PoolKind::kAverage)
      totals[i] = hn::Div(totals[i], hn::Set(d, parameter));
    some.Store(totals[i], output + i * lanes);
  }
}

template <PoolKind kKind>
void PoolPixel(const float* first, const PoolBox& box, float parameter, float* output) {
  constexpr int kVectors = 4;
  const int64_t lanes = hn::Lanes(D());
  int64_t c = 0;
  for (; c + kVectors * lanes <= box.channels; c += kVectors * lanes) {
    PoolVectors<kKind, kVectors>(first + c, box, parameter, SomeLanes<true>(), output + c);
  }
  ForEachVector(box.channels - c, [&](auto some, int64_t rest) HWY_ATTR {
    PoolVectors<kKind, 1>(first + c + rest, box, parameter, some, output + c + rest);
  });
}

PoolKernel<float>* PoolKernelFor(PoolKind kind) {
  if (kind == PoolKind::kMaxOrNan) return PoolPixel<PoolKind::kMaxOrNan>;
  return kind == PoolKind::kMax ? PoolPixel<PoolKind::kMax> : PoolPixel<PoolKind::kAverage>;
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

PoolKernel<float>* ChoosePoolKernel(PoolKind kind) {
  return TENON_SIMD_CHOOSE(PoolKernelFor)(kind);
}

}  // namespace tenon::simd
#endif
