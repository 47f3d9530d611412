// The activations of fused ops, on Highway vectors.
#if defined(TENON_OPS_SIMD_ACTIVATION_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef TENON_OPS_SIMD_ACTIVATION_INL_H_
#undef TENON_OPS_SIMD_ACTIVATION_INL_H_
#else
#define TENON_OPS_SIMD_ACTIVATION_INL_H_
#endif

#include <cstdint>
#include <limits>

#include "hwy/highway.h"
#include "ops/engines/activation.h"
#include "ops/simd/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {

template <Activation kActivation, class D>
HWY_INLINE hn::Vec<D> Activate(D d, hn::Vec<D> x) {
  if constexpr (kActivation == Activation::kRelu) return Relu(d, x);
  if constexpr (kActivation == Activation::kRelu6) return Relu6(d, x);
  if constexpr (kActivation == Activation::kSigmoid) return Sigmoid(d, x);
  if constexpr (kActivation == Activation::kTanh) return Tanh(d, x);
  if constexpr (kActivation == Activation::kGeluTanh) {
    // (1 + tanh(u)) / 2 is 1 / (1 + exp(-2u)), which is cheaper.
    constexpr float kScale = -2 * 0.797884561f;
    const auto exponent = hn::Mul(x, Polynomial(d, hn::Mul(x, x), kScale * 0.044715f, kScale));
    return hn::Div(x, hn::Add(hn::Set(d, 1), Exp(d, exponent)));
  }
  return x;
}

template <class D>
HWY_INLINE hn::Vec<D> Activate(Activation activation, D d, hn::Vec<D> x) {
  switch (activation) {
    case Activation::kNone:
      break;
    case Activation::kRelu:
      return Activate<Activation::kRelu>(d, x);
    case Activation::kRelu6:
      return Activate<Activation::kRelu6>(d, x);
    case Activation::kSigmoid:
      return Activate<Activation::kSigmoid>(d, x);
    case Activation::kTanh:
      return Activate<Activation::kTanh>(d, x);
    case Activation::kGeluTanh:
      return Activate<Activation::kGeluTanh>(d, x);
  }
  return x;
}

// Applies `activation` in place to rows that lie `stride` floats apart.
inline void ActivateRows(Activation activation, float* values, int64_t rows, int64_t columns,
                         int64_t stride) {
  if (activation == Activation::kNone) return;
  if (stride == columns) {
    columns *= rows;
    rows = 1;
  }
  const hn::ScalableTag<float> d;
  const int64_t lanes = hn::Lanes(d);
  for (; rows > 0; --rows, values += stride) {
    int64_t i = 0;
    for (; i + lanes <= columns; i += lanes) {
      hn::StoreU(Activate(activation, d, hn::LoadU(d, values + i)), d, values + i);
    }
    if (const int64_t rest = columns - i; rest > 0) {
      StoreFirst(Activate(activation, d, LoadFirst(d, values + i, rest)), d, values + i, rest);
    }
  }
}

// An activation in two steps, for kernels too large to copy for each one: Apply clamps each vector
// as the ReLUs do, and Finish does any other activation once the results are stored.
class SplitActivation {
 public:
  explicit SplitActivation(Activation activation) : activation_(activation) {
    if (activation == Activation::kRelu || activation == Activation::kRelu6) low_ = 0;
    if (activation == Activation::kRelu6) high_ = 6;
  }

  template <class D>
  HWY_INLINE hn::Vec<D> Apply(D d, hn::Vec<D> x) const {
    return AtMost(AtLeast(x, hn::Set(d, low_)), hn::Set(d, high_));
  }

  void Finish(float* values, int64_t rows, int64_t columns, int64_t stride) const {
    if (activation_ > Activation::kRelu6) ActivateRows(activation_, values, rows, columns, stride);
  }

 private:
  Activation activation_;
  float low_ = -std::numeric_limits<float>::infinity();
  float high_ = std::numeric_limits<float>::infinity();
};

}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // TENON_OPS_SIMD_ACTIVATION_INL_H_
