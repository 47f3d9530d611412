// Ops that read a shape, or give the same elements another one.
#include "ops/array/shape.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "absl/strings/str_join.h"
#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/results.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

absl::Status Size(PrepareContext& c) {
  c.SetOutput(0, {});
  return WriteIntegers(c, {c.shape(0).num_elements()});
}

absl::Status Rank(PrepareContext& c) {
  c.SetOutput(0, {});
  return WriteIntegers(c, {c.shape(0).rank()});
}

// A product of sizes, with the zeros and the unknown ones kept apart.
struct Factors {
  explicit Factors(const Shape& shape, int skipped_axis = -1) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (axis == skipped_axis) continue;
      if (shape[axis] > 0) {
        known = MultiplySizes(known, shape[axis]);
      } else if (shape[axis] == 0) {
        has_zero = true;
      } else {
        unknown.push_back(shape[axis]);
      }
    }
  }

  int64_t known = 1;
  bool has_zero = false;
  Ints unknown;
};

// The size that -1 stands for. As in TensorFlow, zeros on both sides cancel.
int64_t MissingSize(Factors have, const Factors& given) {
  if (have.has_zero && !given.has_zero) return given.unknown.empty() ? 0 : kUnknownSize;
  for (int64_t size : given.unknown) {
    const auto same = std::ranges::find(have.unknown, size);
    if (size > kFirstSymbol || same == have.unknown.end()) return kUnknownSize;
    have.unknown.erase(same);
  }
  if (have.unknown.empty()) return have.known / given.known;
  const bool keeps_name = have.unknown.size() == 1 && have.known == given.known && !given.has_zero;
  return keeps_name ? have.unknown[0] : kUnknownSize;
}

absl::Status Reshape(PrepareContext& c) {
  const Shape& input = c.shape(0);
  TENON_ASSIGN_OR_RETURN(const Ints sizes, c.ReadSizes(1));
  Shape shape(sizes);
  int missing = -1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != -1) continue;
    if (missing >= 0)
      return InvalidArgument("only one size may be -1, not both ", missing, " and ", axis);
    missing = axis;
  }
  if (missing >= 0) shape[missing] = MissingSize(Factors(input), Factors(shape, missing));
  if (input.IsFullyKnown() && shape.IsFullyKnown() &&
      (!shape.IsValid() || shape.num_elements() != input.num_elements())) {
    return InvalidArgument("cannot give the ", input.num_elements(), " elements of ", input,
                           " the shape [", absl::StrJoin(sizes, ","), "]");
  }
  c.Alias(0, 0, std::move(shape));
  return absl::OkStatus();
}

struct Squeeze {
  std::vector<int64_t> axes;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& input = c.shape(0);
    if (axes.empty() && !input.IsFullyKnown()) return absl::OkStatus();  // The rank is unknown.
    uint64_t listed = 0;
    for (int64_t given : axes) {
      TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, input.rank()));
      if (!MayBeEqual(input[axis], 1)) {
        return InvalidArgument("cannot squeeze axis ", axis, " of ", input, ": its size is not 1");
      }
      listed |= uint64_t{1} << axis;
    }
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
      if (axes.empty() ? input[axis] != 1 : (listed >> axis & 1) == 0) shape.Append(input[axis]);
    }
    c.Alias(0, 0, std::move(shape));
    return absl::OkStatus();
  }
};

absl::Status ExpandDims(PrepareContext& c) {
  Shape shape = c.shape(0);
  if (!c.CanRead(1)) c.SetOutput(0, UnknownSizes(shape.rank() + 1));
  TENON_ASSIGN_OR_RETURN(const int64_t given, c.ReadInt(1));
  TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, shape.rank() + 1));
  shape.Insert(axis, 1);
  c.Alias(0, 0, std::move(shape));
  return absl::OkStatus();
}

// A wider element takes up the last axis, and a narrower one makes a new one.
absl::Status Bitcast(PrepareContext& c) {
  const auto from = static_cast<int64_t>(SizeOf(c.input_type(0)));
  const auto to = static_cast<int64_t>(SizeOf(c.output_type(0)));
  Shape shape = c.shape(0);
  if (from > to) shape.Append(from / to);
  if (from < to) {
    if (shape.rank() == 0 || !MayBeEqual(shape.back(), to / from)) {
      return InvalidArgument("the last size of ", shape, " must be ", to / from, " to make ",
                             c.output_type(0));
    }
    shape.Erase(shape.rank() - 1);
  }
  c.SetOutput(0, std::move(shape));
  return c.NeedsKernel() ? UpdateOperand(c, [](const RunContext&) {}) : absl::OkStatus();
}

}  // namespace

absl::Status PrepareShapes(PrepareContext& c) {
  if (c.num_inputs() != c.num_outputs()) {
    return InvalidArgument("has ", c.num_inputs(), " operands and ", c.num_outputs(), " results");
  }
  Ints sizes;
  for (int i = 0; i < c.num_inputs(); ++i) {
    c.SetOutput(i, {c.shape(i).rank()});
    for (int64_t size : c.shape(i)) sizes.push_back(size);
  }
  return sizes.empty() ? absl::OkStatus() : WriteIntegers(c, std::move(sizes));
}

void RegisterShapeOps(OpRegistry& ops) {
  ops.Add("Shape", "any -> index(out_type=int32)", PrepareShapes).ReadsOnlyShapes();
  ops.Add("ShapeN", "any... -> out_type=int32...N", PrepareShapes)
      .Where("out_type", kIndexTypes)
      .ReadsOnlyShapes();
  ops.Add("Size", "any -> index(out_type=int32)", Size).ReadsOnlyShapes();
  ops.Add("Rank", "any -> int32", Rank).ReadsOnlyShapes();
  ops.Add("Reshape", "T, const index -> T", Reshape).MovesElements();
  ops.Add("Squeeze", "T -> T", Squeeze{}).Attr("squeeze_dims", &Squeeze::axes).MovesElements();
  ops.Add("Bitcast", "T -> type", Bitcast).Where("T", kNumberTypes).Where("type", kNumberTypes);
  ops.Add("ExpandDims", "T, const index -> T", ExpandDims).MovesElements();
}

}  // namespace tenon
