#include "ops/simd/half.h"

#include <bit>

#include "ops/simd/target.h"
#include "ops/visit_type.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/half.cc"
#include "hwy/foreach_target.h"
// This comes after it, to be read once for each target.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

// Highway truncates where the CPU has no instruction for float16, and always for bfloat16. So it
// takes only whole vectors of float16 on x86, and the compiler vectorizes the loops for bfloat16.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> kHalves;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);

int64_t WidenVectors(const void* from, int64_t count, float* to) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const auto halves = hn::LoadU(kHalves, static_cast<const hwy::float16_t*>(from) + i);
    hn::StoreU(hn::PromoteTo(kFloats, halves), kFloats, to + i);
  }
  return i;
}

int64_t NarrowVectors(const float* from, int64_t count, void* to) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    hn::StoreU(hn::DemoteTo(kHalves, hn::LoadU(kFloats, from + i)), kHalves,
               static_cast<hwy::float16_t*>(to) + i);
  }
  return i;
}

template <FloatFunction kF>
const char* Combine(const Block& shared) {
  const Block block = shared;  // A copy, which the stores cannot alias.
  const auto combine = [](auto a, auto b) HWY_ATTR {
    return kF == FloatFunction::kAdd   ? hn::Add(a, b)
           : kF == FloatFunction::kSub ? hn::Sub(a, b)
                                       : hn::Mul(a, b);
  };
  for (int64_t row = 0; row < block.rows; ++row) {
    const auto* a =
        static_cast<const hwy::float16_t*>(block.in[0].data) + row * block.in[0].row_stride;
    const auto* b =
        static_cast<const hwy::float16_t*>(block.in[1].data) + row * block.in[1].row_stride;
    auto* out = static_cast<hwy::float16_t*>(block.out) + row * block.out_stride;
    const auto step = [&](auto floats, int64_t i) HWY_ATTR {
      const hn::Rebind<hwy::float16_t, decltype(floats)> halves;
      const auto result = combine(hn::PromoteTo(floats, hn::LoadU(halves, a + i)),
                                  hn::PromoteTo(floats, hn::LoadU(halves, b + i)));
      hn::StoreU(hn::DemoteTo(halves, result), halves, out + i);
    };
    int64_t i = 0;
    for (; i + kLanes <= block.columns; i += kLanes) step(kFloats, i);
    for (; i < block.columns; ++i) step(hn::CappedTag<float, 1>(), i);
  }
  return nullptr;
}

BlockLoop LoopOf(FloatFunction function) {
  using enum FloatFunction;
  return function == kAdd   ? Combine<kAdd>
         : function == kSub ? Combine<kSub>
         : function == kMul ? Combine<kMul>
                            : BlockLoop{};
}
#else
BlockLoop LoopOf(FloatFunction /*function*/) { return nullptr; }
int64_t WidenVectors(const void* /*from*/, int64_t /*count*/, float* /*to*/) { return 0; }
int64_t NarrowVectors(const float* /*from*/, int64_t /*count*/, void* /*to*/) { return 0; }
#endif

void WidenAll(DType dtype, const void* from, int64_t count, float* to) {
  if (dtype == DType::kBfloat16) {
    for (int64_t i = 0; i < count; ++i) {
      to[i] = std::bit_cast<float>(uint32_t{static_cast<const uint16_t*>(from)[i]} << 16);
    }
    return;
  }
  for (int64_t i = WidenVectors(from, count, to); i < count; ++i) {
    to[i] = static_cast<float>(static_cast<const Float16*>(from)[i]);
  }
}

void NarrowAll(DType dtype, const float* from, int64_t count, void* to) {
  if (dtype == DType::kBfloat16) {
    for (int64_t i = 0; i < count; ++i) {
      const auto bits = std::bit_cast<uint32_t>(from[i]);
      const uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
      const uint32_t quiet_nan = (bits & 0x80000000) | 0x7FC00000;
      static_cast<uint16_t*>(to)[i] = (std::isnan(from[i]) ? quiet_nan : rounded) >> 16;
    }
    return;
  }
  for (int64_t i = NarrowVectors(from, count, to); i < count; ++i) {
    static_cast<Float16*>(to)[i] = static_cast<Float16>(from[i]);
  }
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

BlockLoop Float16Loop(FloatFunction function) { return TENON_SIMD_CHOOSE(LoopOf)(function); }

void Widen(DType dtype, const void* from, int64_t count, float* to) {
  TENON_SIMD_CHOOSE(WidenAll)(dtype, from, count, to);
}

void Narrow(DType dtype, const float* from, int64_t count, void* to) {
  TENON_SIMD_CHOOSE(NarrowAll)(dtype, from, count, to);
}

}  // namespace tenon::simd
#endif
