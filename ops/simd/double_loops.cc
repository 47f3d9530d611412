// The loops of the transcendental functions of one float64.
#include <algorithm>
#include <array>
#include <utility>

#include "ops/simd/float_function.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/double_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "ops/simd/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
using enum FloatFunction;
using D = hn::ScalableTag<double>;
using V = hn::Vec<D>;
constexpr int64_t kLanes = hn::MaxLanes(D());

template <FloatFunction kF>
HWY_INLINE V Apply(D d, V x) {
  const V one = hn::Set(d, 1);
  if constexpr (kF == kSigmoid) {
    return hn::Div(one, hn::Add(one, Approximate<kExp>(d, hn::Neg(x))));
  } else if constexpr (kF == kSoftplus) {
    return hn::Add(Relu(d, x), Approximate<kLog1p>(d, Approximate<kExp>(d, hn::Neg(hn::Abs(x)))));
  } else if constexpr (kF == kElu) {
    return hn::IfThenElse(hn::Lt(x, hn::Zero(d)), Approximate<kExpm1>(d, hn::Neg(hn::Abs(x))), x);
  } else if constexpr (kF == kSelu) {
    const V scale = hn::IfThenElse(hn::Lt(x, hn::Zero(d)), hn::Set(d, kSeluScaleTimesAlpha),
                                   hn::Set(d, kSeluScale));
    return hn::Mul(scale, Apply<kElu>(d, x));
  } else {
    return Approximate<kF>(d, x);
  }
}

template <FloatFunction kF>
HWY_NOINLINE void MapVectors(const double* in, int64_t count, double* out) {
  HWY_UNROLL(1)
  for (int64_t i = 0; i < count; i += kLanes) {
    hn::StoreU(Apply<kF>(D(), hn::LoadU(D(), in + i)), D(), out + i);
  }
}

// One operand always makes a block of one row.
template <FloatFunction kF>
const char* Map(const Block& block) {
  const auto* in = static_cast<const double*>(block.in[0].data);
  auto* out = static_cast<double*>(block.out);
  const int64_t rest = block.columns % kLanes;
  const int64_t whole = block.columns - rest;
  MapVectors<kF>(in, whole, out);
  if (rest > 0) {
    double tail[kLanes];
    for (int64_t i = 0; i < kLanes; ++i) tail[i] = in[whole + std::min(i, rest - 1)];
    MapVectors<kF>(tail, kLanes, tail);
    std::copy_n(tail, rest, out + whole);
  }
  return nullptr;
}

template <FloatFunction... kF>
BlockLoop LoopAmong(FloatFunction function) {
  BlockLoop loop = nullptr;
  ((loop = function == kF ? &Map<kF> : loop), ...);
  return loop;
}

BlockLoop LoopOf(FloatFunction function) {
  return LoopAmong<kExp, kExpm1, kLog, kLog1p, kTanh, kSigmoid, kElu, kSelu, kSoftplus, kSin, kCos,
                   kTan, kAsin, kAcos, kAtan, kSinh, kCosh, kAsinh, kAcosh, kAtanh>(function);
}
#else
BlockLoop LoopOf(FloatFunction /*function*/) { return nullptr; }
#endif

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

BlockLoop DoubleLoop(FloatFunction function) { return TENON_SIMD_CHOOSE(LoopOf)(function); }

}  // namespace tenon::simd
#endif
