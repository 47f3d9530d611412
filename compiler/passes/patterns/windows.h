// The windows of convolutions and pools, as the passes over them see them.
#ifndef TENON_COMPILER_PASSES_PATTERNS_WINDOWS_H_
#define TENON_COMPILER_PASSES_PATTERNS_WINDOWS_H_

#include <optional>

#include "compiler/ir/rewriter.h"
#include "ops/engines/convolution.h"

namespace tenon::compiler {

// The window of a 2-D convolution or pool, with every list filled in. Nothing if the op is not
// sure to accept its attributes.
std::optional<WindowAttributes> WindowOf(mlir::Operation* op);

// As an op's attributes, followed by `more`.
Attributes AttributesOf(const WindowAttributes& window, const Attributes& more = {});

// A Conv2D or a DepthwiseConv2dNative on NHWC images, whose filter's shape and channels are known.
struct ConvolutionNode {
  static std::optional<ConvolutionNode> Of(mlir::Operation* op);

  WindowAttributes window;
  ConvSpec spec;  // Its images' sizes may be unknown.
};

}  // namespace tenon::compiler

#endif  // TENON_COMPILER_PASSES_PATTERNS_WINDOWS_H_
