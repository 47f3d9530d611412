// Depthwise convolution with one filter for each channel.
#ifndef TENON_OPS_SIMD_DEPTHWISE_H_
#define TENON_OPS_SIMD_DEPTHWISE_H_

#include "ops/engines/convolution.h"

namespace tenon::simd {

// Does what Convolution::RunRows does.
using DepthwiseKernel = void(const ConvSpec&, const ConvOperands&, const RowRing&, Interval rows);

// The kernel for a larger window than this also takes a WindowAxis::Part of a row.
inline constexpr int64_t kMostSlidingTaps = 25;

DepthwiseKernel* ChooseDepthwiseKernel(const Window& window);

}  // namespace tenon::simd

#endif  // TENON_OPS_SIMD_DEPTHWISE_H_
