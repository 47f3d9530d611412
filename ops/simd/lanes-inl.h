// Loops over the channels of a pixel, a vector at a time.
#if defined(TENON_OPS_SIMD_LANES_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_LANES_INL_H_
#undef TENON_OPS_SIMD_LANES_INL_H_
#else
#define TENON_OPS_SIMD_LANES_INL_H_
#endif

#include <cstdint>

#include "hwy/highway.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

// Loads and stores a whole vector, or else its first `count` lanes.
template <bool kWhole>
struct SomeLanes {
  using D = hn::ScalableTag<float>;

  HWY_INLINE hn::Vec<D> Load(const float* from) const {
    return kWhole ? hn::LoadU(D(), from) : LoadFirst(D(), from, count);
  }
  HWY_INLINE hn::Vec<D> LoadOrZero(const float* from, int64_t offset) const {
    return from == nullptr ? hn::Zero(D()) : Load(from + offset);
  }
  HWY_INLINE void Store(hn::Vec<D> v, float* to) const {
    kWhole ? hn::StoreU(v, D(), to) : StoreFirst(v, D(), to, count);
  }

  size_t count = 0;
};

// Covers `channels` with calls of `visit(lanes, first_channel)`, where `lanes` is a SomeLanes.
template <typename F>
HWY_INLINE void ForEachVector(int64_t channels, const F& visit) {
  const int64_t lanes = hn::Lanes(hn::ScalableTag<float>());
  int64_t c = 0;
  for (; c + lanes <= channels; c += lanes) visit(SomeLanes<true>(), c);
  if (c < channels) visit(SomeLanes<false>{static_cast<size_t>(channels - c)}, c);
}

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_LANES_INL_H_
