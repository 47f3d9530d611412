// The loops of the float32 functions of elements.
#include <array>
#include <utility>

#include "ops/simd/float_function.h"
#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/element_loops.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using enum FloatFunction;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
constexpr int64_t kLanes = hn::MaxLanes(D());

template <FloatFunction kF>
HWY_INLINE V Apply(D d, V x) {
  const V zero = hn::Zero(d);
  const V one = hn::Set(d, 1);
  if constexpr (kF == kIdentity) return x;
  if constexpr (kF == kNeg) return hn::Neg(x);
  if constexpr (kF == kAbs) return hn::Abs(x);
  if constexpr (kF == kSign) {
    const V unit = hn::IfThenElse(hn::Eq(x, x), hn::CopySignToAbs(one, x), x);
    return hn::IfThenZeroElse(hn::Eq(x, zero), unit);
  }
  if constexpr (kF == kSquare) return hn::Mul(x, x);
  if constexpr (kF == kSqrt) return hn::Sqrt(x);
  if constexpr (kF == kRsqrt) return hn::Div(one, hn::Sqrt(x));
  if constexpr (kF == kReciprocal) return hn::Div(one, x);
  if constexpr (kF == kFloor) return hn::Floor(x);
  if constexpr (kF == kCeil) return hn::Ceil(x);
  if constexpr (kF == kRound) {
    // Adding 2^23 rounds to even, in the same way on every target.
    const V big = hn::Set(d, 0x1p23f);
    const V rounded = hn::CopySignToAbs(hn::Sub(hn::Add(hn::Abs(x), big), big), x);
    return hn::IfThenElse(hn::Lt(hn::Abs(x), big), rounded, x);
  }
  if constexpr (kF == kExp) return Exp(d, x);
  if constexpr (kF == kLog) return Log(d, x);
  if constexpr (kF == kLog1p) return Log1p(d, x);
  if constexpr (kF == kTanh) return Tanh(d, x);
  if constexpr (kF == kSigmoid) return Sigmoid(d, x);
  if constexpr (kF == kErf) return Erf(d, x);
  if constexpr (kF == kErfc) return Erfc(d, x);
  if constexpr (kF == kRelu) return Relu(d, x);
  if constexpr (kF == kRelu6) return Relu6(d, x);
  if constexpr (kF == kElu) return hn::IfThenElse(hn::Lt(x, zero), hn::Sub(Exp(d, x), one), x);
  if constexpr (kF == kSelu) {
    const V scale = hn::IfThenElse(hn::Lt(x, zero), hn::Set(d, float{kSeluScaleTimesAlpha}),
                                   hn::Set(d, float{kSeluScale}));
    return hn::Mul(scale, Apply<kElu>(d, x));
  }
  if constexpr (kF == kSoftplus) return hn::Add(Relu(d, x), Log1p(d, Exp(d, hn::Neg(hn::Abs(x)))));
}

template <FloatFunction kF>
HWY_INLINE V Apply(D d, V a, V b) {
  const V zero = hn::Zero(d);
  if constexpr (kF == kAdd) return hn::Add(a, b);
  if constexpr (kF == kSub) return hn::Sub(a, b);
  if constexpr (kF == kMul) return hn::Mul(a, b);
  if constexpr (kF == kDiv) return hn::Div(a, b);
  if constexpr (kF == kDivNoNan) return hn::IfThenZeroElse(hn::Eq(b, zero), hn::Div(a, b));
  if constexpr (kF == kSquaredDifference) return Apply<kSquare>(d, hn::Sub(a, b));
  if constexpr (kF == kMaximum) return Maximum(a, b);
  if constexpr (kF == kMinimum) return Minimum(a, b);
  if constexpr (kF == kLeakyRelu) return hn::IfThenElse(hn::Gt(a, zero), a, hn::Mul(a, b));
}

template <FloatFunction kF>
HWY_INLINE V Apply(D /*d*/, V a, V b, V c) {
  if constexpr (kF == kClip) return AtLeast(AtMost(a, c), b);
  if constexpr (kF == kMulAdd) return hn::MulAdd(a, b, c);
  if constexpr (kF == kSubMul) return hn::Mul(hn::Sub(a, b), c);
  if constexpr (kF == kMinimumMaximum) return Maximum(Minimum(a, b), c);
}

// Walks along one row of an operand. A repeated element is read from a vector of its copies, so
// that one loop serves every way to broadcast.
class Cursor {
 public:
  HWY_INLINE Cursor(const Block::Operand& operand, int64_t row, float* copies)
      : at_(static_cast<const float*>(operand.data) + row * operand.row_stride),
        stride_(operand.step * kLanes) {
    if (stride_ == 0) {
      hn::Store(hn::Set(D(), *at_), D(), copies);
      at_ = copies;
    }
  }

  HWY_INLINE V Next() { return hn::LoadU(D(), std::exchange(at_, at_ + stride_)); }
  HWY_INLINE V Last(int64_t count) const {
    return stride_ == 0 ? hn::Load(D(), at_) : LoadFirst(D(), at_, count);
  }

 private:
  const float* at_;
  int64_t stride_;
};

template <FloatFunction kF, typename... Cursors>
HWY_INLINE void MapRow(float* out, int64_t count, Cursors... in) {
  const D d;
  for (; count >= kLanes; count -= kLanes, out += kLanes) {
    hn::StoreU(Apply<kF>(d, in.Next()...), d, out);
  }
  if (count > 0) StoreFirst(Apply<kF>(d, in.Last(count)...), d, out, count);
}

template <FloatFunction kF, size_t... kI>
const char* Map(const Block& shared) {
  // Copies, which the stores cannot alias.
  const Block::Operand in[] = {shared.in[kI]...};
  const int64_t rows = shared.rows;
  const int64_t columns = shared.columns;
  const int64_t out_stride = shared.out_stride;
  auto* out = static_cast<float*>(shared.out);
  if (columns == 1) {
    // Row statistics come this way, and masked accesses would wait for the stores before them.
    for (int64_t row = 0; row < rows; ++row) {
      out[row * out_stride] = hn::GetLane(Apply<kF>(
          D(), hn::Set(D(), static_cast<const float*>(in[kI].data)[row * in[kI].row_stride])...));
    }
    return nullptr;
  }
  HWY_ALIGN float copies[sizeof...(kI)][kLanes];
  for (int64_t row = 0; row < rows; ++row) {
    MapRow<kF>(out + row * out_stride, columns, Cursor(in[kI], row, copies[kI])...);
  }
  return nullptr;
}

template <FloatFunction kF, size_t... kI>
constexpr BlockLoop LoopOf(std::index_sequence<kI...> /*operands*/) {
  if constexpr (InfoOf(kF).reach == Reach::kElement) return &Map<kF, kI...>;
  return nullptr;
}

template <size_t... kF>
constexpr auto MakeLoops(std::index_sequence<kF...> /*functions*/) {
  return std::array{
      LoopOf<FloatFunction{kF}>(std::make_index_sequence<kFloatFunctions[kF].arity>())...};
}

}  // namespace

constexpr auto kElementLoops = MakeLoops(std::make_index_sequence<std::size(kFloatFunctions)>());

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

BlockLoop ElementLoop(FloatFunction function) {
  return (*TENON_SIMD_CHOOSE(kElementLoops))[static_cast<int>(function)];
}

}  // namespace tenon::simd
#endif
