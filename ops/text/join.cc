// Ops that join strings across operands or along axes.
#include <algorithm>
#include <string>
#include <string_view>

#include "ops/axis.h"
#include "ops/engines/pacer.h"
#include "ops/engines/strided_copy.h"
#include "ops/sizes.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

// Element i of the result joins `part(i, j)` for each j below `parts`.
template <typename Part>
absl::Status Join(ComputeContext& c, Shape shape, int64_t parts, std::string_view separator,
                  const Part& part) {
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, std::move(shape)));
  const std::span<std::string_view> joined = result->mutable_values<std::string_view>();
  Pacer pacer(c);
  int64_t size = 0;
  for (int64_t i = 0; i < std::ssize(joined); ++i) {
    pacer.Spend(parts, 5);
    for (int64_t j = 0; j < parts; ++j) {
      size = AddSizes(size, std::ssize(part(i, j)) + (j > 0 ? std::ssize(separator) : 0));
    }
  }
  TENON_ASSIGN_OR_RETURN(char* cursor, result->AllocateText(size, c.allocator()));
  for (int64_t i = 0; i < std::ssize(joined); ++i) {
    pacer.Spend(parts, 5);
    char* start = cursor;
    for (int64_t j = 0; j < parts; ++j) {
      if (j > 0) cursor = std::ranges::copy(separator, cursor).out;
      cursor = std::ranges::copy(part(i, j), cursor).out;
    }
    joined[i] = {start, cursor};
  }
  return absl::OkStatus();
}

struct StringJoin {
  std::string separator;

  // Scalars repeat, and all other operands have one shape.
  template <typename ShapeOf>
  static absl::StatusOr<Shape> CommonShape(int count, const ShapeOf& shape_of) {
    Shape common;
    for (int i = 0; i < count; ++i) {
      const Shape& shape = shape_of(i);
      if (shape.rank() == 0) continue;
      if (common.rank() > 0 && !MayBeEqual(common, shape)) {
        return InvalidArgument("operand ", i, " has the shape ", shape, ", not ", common);
      }
      common = common.rank() > 0 ? MergeShapes(common, shape) : shape;
    }
    return common;
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape,
                           CommonShape(c.num_inputs(), [&](int i) { return c.shape(i); }));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape,
                           CommonShape(c.num_inputs(), [&](int i) { return c.input(i).shape(); }));
    return Join(c, std::move(shape), c.num_inputs(), separator, [&](int64_t i, int64_t operand) {
      const Tensor& input = c.input(static_cast<int>(operand));
      return input.data<std::string_view>()[input.rank() == 0 ? 0 : i];
    });
  }
};

struct ReduceJoin {
  bool keep_dims = false;
  std::string separator;

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& input = c.input(0);
    const Shape& sizes = input.shape();
    Ints axes = IntsOf(c.input(1));
    TENON_ASSIGN_OR_RETURN(const uint64_t reduced, NormalizeDistinctAxes(axes, sizes.rank()));

    // Each result's parts are first brought together. The axis listed first varies fastest.
    const Ints strides = DenseStrides(sizes);
    StridedCopy regroup(DType::kString);
    int64_t parts = 1;
    for (int64_t axis : axes) {
      regroup.AddAxis(sizes[axis], strides[axis]);
      parts *= sizes[axis];
    }
    Shape shape;
    for (int axis = sizes.rank() - 1; axis >= 0; --axis) {
      const bool kept = (reduced >> axis & 1) == 0;
      if (kept) regroup.AddAxis(sizes[axis], strides[axis]);
      if (kept || keep_dims) shape.Insert(0, kept ? sizes[axis] : 1);
    }
    TENON_ASSIGN_OR_RETURN(Tensor grouped, Tensor::Allocate(DType::kString, sizes, c.allocator()));
    regroup.Run(c, input.data(), grouped.mutable_data());
    return Join(c, std::move(shape), parts, separator, [&](int64_t i, int64_t j) {
      return grouped.data<std::string_view>()[i * parts + j];
    });
  }
};

}  // namespace

void RegisterStringJoinOps(OpRegistry& ops) {
  ops.Add("StringJoin", "string... -> string", StringJoin{})
      .Attr("separator", &StringJoin::separator);
  ops.Add("ReduceJoin", "string, int32 -> string", ReduceJoin{})
      .Attr("keep_dims", &ReduceJoin::keep_dims)
      .Attr("separator", &ReduceJoin::separator);
}

}  // namespace tenon
