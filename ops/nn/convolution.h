// What TensorFlow's convolutions and our fused ones share.
#ifndef TENON_OPS_NN_CONVOLUTION_H_
#define TENON_OPS_NN_CONVOLUTION_H_

#include "ops/engines/convolution.h"
#include "ops/nn/window_op.h"

namespace tenon {

// Checks a convolution's operands, whose sizes may be unknown. The filter is [taps..., channels in
// a group, filters], or if `depthwise` [taps..., channels, filters for each].
absl::StatusOr<ConvSpec> DescribeConvolution(const WindowAttributes& attributes, const Shape& input,
                                             const Shape& filter, bool depthwise);

// For PrepareContext::SetFlops.
double CountFlops(const ConvSpec& spec);

template <typename Op>
OpBuilder<Op> AddConvolutionOp(OpRegistry& ops, std::string_view name, std::string_view signature,
                               const Op& prototype) {
  return AddWindowOp(ops, name, signature, prototype)
      .Attr("dilations", &Op::dilations)
      .Attr("explicit_paddings", &Op::explicit_paddings);
}

}  // namespace tenon

#endif  // TENON_OPS_NN_CONVOLUTION_H_
