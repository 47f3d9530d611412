// Defining an op whose attributes describe a window.
#ifndef TENON_OPS_NN_WINDOW_OP_H_
#define TENON_OPS_NN_WINDOW_OP_H_

#include <span>
#include <string_view>

#include "ops/engines/window.h"
#include "tenon/op_registry.h"

namespace tenon {

// The values of `data_format` for images with two or three spatial axes.
inline std::span<const std::pair<std::string_view, ImageLayout>> LayoutNames(int spatial_rank) {
  return std::span(kImageLayouts).subspan(spatial_rank == 2 ? 0 : 2, 2);
}

// Adds an op that derives from WindowAttributes, with the attributes that all such ops have.
template <typename Op>
OpBuilder<Op> AddWindowOp(OpRegistry& ops, std::string_view name, std::string_view signature,
                          const Op& prototype) {
  return ops.Add(name, signature, prototype)
      .Attr("strides", &Op::strides)
      .Required()
      .Attr("padding", &Op::padding, kPaddings)
      .Required()
      .Attr("data_format", &Op::layout, LayoutNames(prototype.spatial_rank));
}

}  // namespace tenon

#endif  // TENON_OPS_NN_WINDOW_OP_H_
