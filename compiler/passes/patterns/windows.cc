#include "compiler/passes/patterns/windows.h"

#include "ops/nn/convolution.h"

namespace tenon::compiler {
namespace {

using List = std::vector<int64_t>;

}  // namespace

std::optional<WindowAttributes> WindowOf(mlir::Operation* op) {
  if (!Bind(op).ok()) return std::nullopt;
  WindowAttributes window{.strides = Attr<List>(op, "strides"),
                          .dilations = Attr<List>(op, "dilations"),
                          .explicit_paddings = Attr<List>(op, "explicit_paddings")};
  if (window.dilations.empty()) window.dilations.assign(window.rank(), 1);
  for (const auto& [name, padding] : kPaddings) {
    if (name == Attr<std::string>(op, "padding")) window.padding = padding;
  }
  if (Attr<std::string>(op, "data_format") == "NCHW") window.layout = ImageLayout::kChannelsFirst;
  if (!window.Check().ok()) return std::nullopt;
  if (window.padding != Padding::kExplicit) window.explicit_paddings.assign(2 * window.rank(), 0);
  return window;
}

Attributes AttributesOf(const WindowAttributes& window, const Attributes& more) {
  Attributes attributes = {{"strides", window.strides}, {"padding", NameOf(window.padding)}};
  if (window.dilations != List(window.rank(), 1))
    attributes.push_back({"dilations", window.dilations});
  if (window.padding == Padding::kExplicit) {
    attributes.push_back({"explicit_paddings", window.explicit_paddings});
  }
  attributes.insert(attributes.end(), more.begin(), more.end());
  return attributes;
}

std::optional<ConvolutionNode> ConvolutionNode::Of(mlir::Operation* op) {
  if (!IsAnyOf(op, {"Conv2D", "DepthwiseConv2dNative"})) return std::nullopt;
  const std::optional<WindowAttributes> window = WindowOf(op);
  if (!window || window->layout != ImageLayout::kChannelsLast) return std::nullopt;
  const PartialShape input = ShapeOf(op->getOperand(0));
  const PartialShape filter = ShapeOf(op->getOperand(1));
  if (!input || !filter || !filter->IsFullyKnown()) return std::nullopt;
  const absl::StatusOr<ConvSpec> spec =
      DescribeConvolution(*window, *input, *filter, !Is(op, "Conv2D"));
  if (!spec.ok() || !IsKnown(spec->window.channels)) return std::nullopt;
  return ConvolutionNode{*window, *spec};
}

}  // namespace tenon::compiler
