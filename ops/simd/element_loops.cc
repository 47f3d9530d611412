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
#include "ops/simd/trigonometry-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using enum FloatFunction;
using D = hn::ScalableTag<float>;
using V = hn::Vec<D>;
constexpr int64_t kLanes = hn::MaxLanes(D());

// The single-precision polynomials of Giles, "Approximating the erfinv function".
HWY_INLINE V Erfinv(D d, V x) {
  const V one = hn::Set(d, 1);
  const V w = hn::Neg(HWY_NAMESPACE::Log(d, hn::Mul(hn::Sub(one, x), hn::Add(one, x))));
  const V middle = Polynomial(d, hn::Sub(w, hn::Set(d, 2.5f)), 2.81022636e-8f, 3.43273939e-7f,
                              -3.5233877e-6f, -4.39150654e-6f, 0.00021858087f, -0.00125372503f,
                              -0.00417768164f, 0.246640727f, 1.50140941f);
  const V tail = Polynomial(d, hn::Sub(hn::Sqrt(w), hn::Set(d, 3)), -0.000200214257f,
                            0.000100950558f, 0.00134934322f, -0.00367342844f, 0.00573950773f,
                            -0.0076224613f, 0.00943887047f, 1.00167406f, 2.83297682f);
  return hn::Mul(x, hn::Abs(hn::IfThenElse(hn::Lt(w, hn::Set(d, 5)), middle, tail)));
}

HWY_INLINE V Rsqrt(D d, V x) {
#if HWY_TARGET == HWY_AVX3
  // One Newton step makes 14 bits a whole float's. It is NaN at zero and at infinity.
  const V rough = hn::ApproximateReciprocalSqrt(x);
  const V error = hn::NegMulAdd(hn::Mul(x, rough), rough, hn::Set(d, 1));
  const V fine = hn::MulAdd(hn::Mul(hn::Set(d, 0.5f), rough), error, rough);
  return hn::IfThenElse(hn::Lt(hn::Abs(error), hn::Set(d, 1)), fine, rough);
#else
  return hn::Div(hn::Set(d, 1), hn::Sqrt(x));
#endif
}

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
  if constexpr (kF == kRsqrt) return Rsqrt(d, x);
  if constexpr (kF == kReciprocal) return hn::Div(one, x);
  if constexpr (kF == kFloor) return hn::Floor(x);
  if constexpr (kF == kCeil) return hn::Ceil(x);
  if constexpr (kF == kRound) {
    // Adding 2^23 rounds to even, in the same way on every target.
    const V big = hn::Set(d, 0x1p23f);
    const V rounded = hn::CopySignToAbs(hn::Sub(hn::Add(hn::Abs(x), big), big), x);
    return hn::IfThenElse(hn::Lt(hn::Abs(x), big), rounded, x);
  }
  if constexpr (kF == kExp) return HWY_NAMESPACE::Exp(d, x);
  if constexpr (kF == kLog) return HWY_NAMESPACE::Log(d, x);
  if constexpr (kF == kLog1p) return HWY_NAMESPACE::Log1p(d, x);
  if constexpr (kF == kTanh) return HWY_NAMESPACE::Tanh(d, x);
  if constexpr (kF == kSigmoid) return Sigmoid(d, x);
  if constexpr (kF == kErf) return Erf(d, x);
  if constexpr (kF == kErfc) return Erfc(d, x);
  if constexpr (kF == kRelu) return Relu(d, x);
  if constexpr (kF == kRelu6) return Relu6(d, x);
  if constexpr (kF == kElu)
    return hn::IfThenElse(hn::Lt(x, zero), hn::Sub(HWY_NAMESPACE::Exp(d, x), one), x);
  if constexpr (kF == kSelu) {
    const V scale = hn::IfThenElse(hn::Lt(x, zero), hn::Set(d, float{kSeluScaleTimesAlpha}),
                                   hn::Set(d, float{kSeluScale}));
    return hn::Mul(scale, Apply<kElu>(d, x));
  }
  if constexpr (kF == kSoftplus)
    return hn::Add(Relu(d, x), HWY_NAMESPACE::Log1p(d, HWY_NAMESPACE::Exp(d, hn::Neg(hn::Abs(x)))));
  if constexpr (kF == kErfinv) return Erfinv(d, x);
  if constexpr (kF == kSoftsign) return hn::Div(x, hn::Add(one, hn::Abs(x)));
  if constexpr (kF >= kSin && kF <= kExpm1) return Approximate<kF>(d, x);
}

template <FloatFunction kF>
HWY_INLINE V Apply(D d, V a, V b) {
  const V zero = hn::Zero(d);
  if constexpr (kF == kAtan2) return Atan2(d, a, b);
  if constexpr (kF == kPow) return Pow(d, a, b);
  if constexpr (kF == kXlogy || kF == kXlog1py) {
    return hn::IfThenElse(hn::Eq(a, zero), a,
                          hn::Mul(a, Apply<kF == kXlogy ? kLog : kLog1p>(d, b)));
  }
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

// One row of an operand, which either steps along or repeats an element.
template <bool kSteps>
class Row {
 public:
  HWY_INLINE explicit Row(const float* first) : first_(first) {
    if constexpr (!kSteps) repeated_ = hn::Set(D(), *first);
  }

  HWY_INLINE V At(int64_t column) const {
    return kSteps ? hn::LoadU(D(), first_ + column) : repeated_;
  }
  HWY_INLINE V Tail(int64_t column, int64_t count) const {
    if constexpr (!kSteps) return repeated_;
    return count == 1 ? hn::Set(D(), first_[column]) : LoadFirst(D(), first_ + column, count);
  }

 private:
  const float* first_;
  V repeated_ = hn::Zero(D());
};

// A lone element, such as a row's mean, moves as a scalar: a masked load would wait for the store
// before it to finish.
template <FloatFunction kF, typename... Rows>
HWY_INLINE void MapRow(float* out, int64_t whole, int64_t rest, Rows... in) {
  const D d;
  HWY_UNROLL(1)
  for (int64_t i = 0; i < whole; i += kLanes) hn::StoreU(Apply<kF>(d, in.At(i)...), d, out + i);
  if (rest == 0) return;
  const V tail = Apply<kF>(d, in.Tail(whole, rest)...);
  if (rest == 1) {
    out[whole] = hn::GetLane(tail);
  } else {
    StoreFirst(tail, d, out + whole, rest);
  }
}

// kRepeats has a bit for each operand whose step is 0.
template <FloatFunction kF, size_t kRepeats, size_t... kI>
const char* Map(const Block& block) {
  // Copies, which the stores cannot alias.
  const float* in[] = {static_cast<const float*>(block.in[kI].data)...};
  const int64_t strides[] = {block.in[kI].row_stride...};
  const int64_t out_stride = block.out_stride;
  const int64_t rest = block.columns & (kLanes - 1);
  const int64_t whole = block.columns - rest;
  auto* out = static_cast<float*>(block.out);
  for (int64_t rows = block.rows; rows > 0; --rows, out += out_stride) {
    MapRow<kF>(out, whole, rest, Row<(kRepeats >> kI & 1) == 0>(in[kI])...);
    ((in[kI] += strides[kI]), ...);
  }
  return nullptr;
}

using Variants = std::array<BlockLoop, 1 << Block::kMaxOperands>;

// If all operands repeat there is one column, and any variant serves.
template <FloatFunction kF, size_t... kRepeats, size_t... kI>
constexpr Variants VariantsOf(std::index_sequence<kRepeats...> /*variants*/,
                              std::index_sequence<kI...> /*operands*/) {
  if constexpr (InfoOf(kF).reach != Reach::kElement) {
    return {};
  } else {
    return {&Map<kF, kRepeats % (sizeof...(kRepeats) - 1), kI...>...};
  }
}

template <size_t... kF>
constexpr auto MakeLoops(std::index_sequence<kF...> /*functions*/) {
  return std::array{
      VariantsOf<FloatFunction{kF}>(std::make_index_sequence<1 << kFloatFunctions[kF].arity>(),
                                    std::make_index_sequence<kFloatFunctions[kF].arity>())...};
}

}  // namespace

constexpr auto kElementLoops = MakeLoops(std::make_index_sequence<std::size(kFloatFunctions)>());

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

BlockLoop ElementLoop(FloatFunction function, unsigned repeats) {
  return (*TENON_SIMD_CHOOSE(kElementLoops))[static_cast<int>(function)][repeats];
}

}  // namespace tenon::simd
#endif
