#include "ops/simd/depthwise.h"

#include <utility>

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/depthwise.cc"
#include "hwy/foreach_target.h"
// These come after it, to be read once for each target.
#include "hwy/highway.h"
#include "ops/simd/activation-inl.h"
#include "ops/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

using D = hn::ScalableTag<float>;
using Vector = hn::Vec<D>;

// Any window: each tap's weights are loaded again for every pixel.
void AnyWindow(const ConvSpec& spec, const ConvOperands& operands, const RowRing& ring,
               Interval rows) {
  const Window& window = spec.window;
  const int64_t channels = window.channels;
  float* output = operands.output;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const RowPosition at(window, row);
    const Interval taps_y = window.height.TapsInside(at.y);
    for (int64_t x = 0; x < window.width.output; ++x, output += channels) {
      ForEachVector(channels, [&](auto lanes, int64_t c) HWY_ATTR {
        lanes.Store(lanes.LoadOrZero(operands.bias, c), output + c);
      });
      const Interval taps_x = window.width.TapsInside(x);
      for (int64_t tap_y = taps_y.begin; tap_y < taps_y.end; ++tap_y) {
        const float* input = operands.input + ring.Offset(at.SourceRow(window, 0, tap_y));
        const float* filter = operands.filter + tap_y * window.width.taps * channels;
        ForEachVector(channels, [&](auto lanes, int64_t c) HWY_ATTR {
          Vector sum = lanes.Load(output + c);
          for (int64_t tap = taps_x.begin; tap < taps_x.end; ++tap) {
            sum = hn::MulAdd(lanes.Load(input + window.width.Source(x, tap) * channels + c),
                             lanes.Load(filter + tap * channels + c), sum);
          }
          lanes.Store(sum, output + c);
        });
      }
    }
  }
  ActivateRows(spec.activation, operands.output, 1, output - operands.output, 0);
}

// Slides a square window along one row, for one vector of channels. The weights stay in registers,
// and each input is loaded once and added to all the windows that are open over it.
template <int kTaps, int kStride, typename Lanes>
HWY_INLINE void Slide(const ConvSpec& spec, const ConvOperands& operands,
                      const float* const (&sources)[kTaps], Lanes lanes, int64_t c, float* output) {
  constexpr int kOpen = (kTaps + kStride - 1) / kStride;
  HWY_ALIGN static constexpr float kZeros[hn::MaxLanes(D())] = {};
  const int64_t channels = spec.window.channels;
  const WindowAxis width = spec.window.width;
  const SplitActivation activation(spec.activation);
  const Vector bias = lanes.LoadOrZero(operands.bias, c);

  Vector weights[kTaps][kTaps];
  const float* inputs[kTaps];
  int64_t steps[kTaps];  // A row of padding is one pixel that never moves.
  HWY_UNROLL(8)
  for (int y = 0; y < kTaps; ++y) {
    inputs[y] = sources[y] == nullptr ? kZeros : sources[y] + c;
    steps[y] = sources[y] == nullptr ? 0 : channels;
    HWY_UNROLL(8)
    for (int x = 0; x < kTaps; ++x) {
      weights[y][x] = lanes.Load(operands.filter + (y * kTaps + x) * channels + c);
    }
  }

  Vector sums[kOpen];  // The youngest window first.
  for (Vector& sum : sums) sum = bias;
  int64_t column = -width.pad_before;
  for (int64_t closing = 1 - kOpen; closing < width.output; ++closing) {
    HWY_UNROLL(8)
    for (int phase = 0; phase < kStride; ++phase, ++column) {
      if (static_cast<uint64_t>(column) >= static_cast<uint64_t>(width.input)) continue;
      HWY_UNROLL(8)
      for (int y = 0; y < kTaps; ++y) {
        const Vector value = lanes.Load(inputs[y]);
        inputs[y] += steps[y];
        HWY_UNROLL(8)
        for (int x = phase; x < kTaps; x += kStride) {
          sums[x / kStride] = hn::MulAdd(value, weights[y][x], sums[x / kStride]);
        }
      }
    }
    if (closing >= 0) {
      lanes.Store(activation.Apply(D(), sums[kOpen - 1]), output + closing * channels + c);
    }
    Vector younger = bias;
    HWY_UNROLL(8)
    for (Vector& sum : sums) younger = std::exchange(sum, younger);
  }
}

template <int kTaps, int kStride>
void SquareWindow(const ConvSpec& spec, const ConvOperands& operands, const RowRing& ring,
                  Interval rows) {
  float* output = operands.output;
  for (int64_t row = rows.begin; row < rows.end; ++row, output += spec.OutputRowFloats()) {
    const RowPosition at(spec.window, row);
    const float* sources[kTaps];
    for (int y = 0; y < kTaps; ++y) {
      const int64_t source = at.SourceRow(spec.window, 0, y);
      sources[y] = source == RowPosition::kPadding ? nullptr : operands.input + ring.Offset(source);
    }
    ForEachVector(spec.window.channels, [&](auto lanes, int64_t c) HWY_ATTR {
      Slide<kTaps, kStride>(spec, operands, sources, lanes, c, output);
    });
    SplitActivation(spec.activation).Finish(output, 1, spec.OutputRowFloats(), 0);
  }
}

DepthwiseKernel* DepthwiseKernelFor(const Window& window) {
  const WindowAxis& width = window.width;
  if (width.taps == window.height.taps && width.dilation == 1 && width.stride <= 2) {
    if (width.taps == 3) return width.stride == 1 ? SquareWindow<3, 1> : SquareWindow<3, 2>;
    if (width.taps == 5) return width.stride == 1 ? SquareWindow<5, 1> : SquareWindow<5, 2>;
  }
  return AnyWindow;
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

DepthwiseKernel* ChooseDepthwiseKernel(const Window& window) {
  return TENON_SIMD_CHOOSE(DepthwiseKernelFor)(window);
}

}  // namespace tenon::simd
#endif
