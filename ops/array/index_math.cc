// Ops that compute with shapes and indices.
#include <algorithm>

#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/broadcast.h"
#include "ops/engines/gather.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/visit_type.h"

namespace tenon {
namespace {

// The shape that the first two operands' values broadcast to.
absl::StatusOr<Shape> ReadBroadcast(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("s0", c.shape(0), 1));
  TENON_RETURN_IF_ERROR(CheckRank("s1", c.shape(1), 1));
  TENON_RETURN_IF_ERROR(c.Read(0).status());
  TENON_RETURN_IF_ERROR(c.Read(1).status());
  TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(0));
  TENON_ASSIGN_OR_RETURN(const Shape other, c.ReadShape(1));
  TENON_RETURN_IF_ERROR(BroadcastInto(shape, other));
  return shape;
}

absl::Status BroadcastArgs(PrepareContext& c) {
  const int64_t first = c.shape(0).num_elements();
  const int64_t second = c.shape(1).num_elements();
  c.SetOutput(0, {IsKnown(first) && IsKnown(second) ? std::max(first, second) : kUnknownSize});
  TENON_ASSIGN_OR_RETURN(const Shape shape, ReadBroadcast(c));
  return WriteIntegers(c, Ints(shape.begin(), shape.end()));
}

// For each of two shapes, the axes of their broadcast on which it has the size 1.
absl::Status BroadcastGradientArgs(PrepareContext& c) {
  c.SetOutput(0, {kUnknownSize});
  c.SetOutput(1, {kUnknownSize});
  TENON_ASSIGN_OR_RETURN(const Shape whole, ReadBroadcast(c));
  Shape shapes[2];
  for (int i = 0; i < 2; ++i) {
    TENON_ASSIGN_OR_RETURN(shapes[i], c.ReadShape(i));
  }
  const bool differ = shapes[0] != shapes[1];
  Ints axes;
  for (int i = 0; i < 2; ++i) {
    const int64_t before = std::ssize(axes);
    while (shapes[i].rank() < whole.rank()) shapes[i].Insert(0, 1);
    for (int axis = 0; axis < whole.rank() && differ; ++axis) {
      if (shapes[i][axis] == 1) axes.push_back(axis);
    }
    c.SetOutput(i, {std::ssize(axes) - before});
  }
  return WriteIntegers(c, std::move(axes));
}

// Where each of several shapes starts in their concatenation.
absl::Status ConcatOffset(PrepareContext& c) {
  const int count = c.num_outputs();
  if (count == 0 || count != c.num_inputs() - 1) {
    return InvalidArgument("has ", c.num_inputs() - 1, " shapes and ", count, " results");
  }
  TENON_RETURN_IF_ERROR(CheckRank("concat_dim", c.shape(0), 0));
  for (int i = 0; i < count; ++i) {
    TENON_RETURN_IF_ERROR(CheckRank("a shape", c.shape(i + 1), 1));
    c.SetOutput(i, c.shape(i + 1));
  }
  TENON_ASSIGN_OR_RETURN(const int64_t given, c.ReadInt(0));
  TENON_ASSIGN_OR_RETURN(Ints first, c.ReadInts(1));
  TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(given, static_cast<int>(first.size())));
  Ints offsets;
  Ints offset(first.size());
  for (int i = 0; i < count; ++i) {
    TENON_ASSIGN_OR_RETURN(const Ints sizes, c.ReadInts(i + 1));
    if (sizes.size() == first.size()) first[axis] = sizes[axis];
    if (sizes != first || sizes[axis] < 0) {
      return InvalidArgument("shapes 0 and ", i, " may differ only in a size on axis ", axis);
    }
    offsets.insert(offsets.end(), offset.begin(), offset.end());
    offset[axis] = AddSizes(offset[axis], sizes[axis]);
  }
  return WriteIntegers(c, std::move(offsets));
}

absl::Status InvertPermutation(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckRank("x", c.shape(0), 1));
  c.SetOutput(0, c.shape(0));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kIndexTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([count = c.shape(0)[0]](const RunContext& io) {
      const T* places = io.in<T>(0);
      T* inverse = io.out<T>(0);
      std::fill_n(inverse, count, -1);
      for (int64_t i = 0; i < count; ++i) {
        if (places[i] < 0 || places[i] >= count) return IndexOutOfRange(i, places[i], count);
        if (inverse[places[i]] != -1) return InvalidArgument("x holds ", places[i], " twice");
        inverse[places[i]] = static_cast<T>(i);
      }
      return absl::OkStatus();
    });
  });
}

absl::Status UnravelIndex(PrepareContext& c) {
  if (c.shape(0).rank() > 1 || c.shape(0).num_elements() == 0) {
    return InvalidArgument("indices ", c.shape(0), " must be a scalar, or a vector with entries");
  }
  TENON_RETURN_IF_ERROR(CheckRank("dims", c.shape(1), 1));
  Shape output = c.shape(1);
  output.Append(c.shape(0));
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();
  TENON_ASSIGN_OR_RETURN(const Shape dims, c.ReadShape(1));
  int64_t limit = 1;
  for (const int64_t size : dims) limit = MultiplySizes(limit, size);
  return VisitType<kIndexTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([=, count = c.shape(0).num_elements()](const RunContext& io) {
      for (int64_t i = 0; i < count; ++i) {
        T index = io.in<T>(0)[i];
        if (index < 0 || index >= limit) return IndexOutOfRange(i, index, limit);
        for (int axis = dims.rank() - 1; axis >= 0; index /= static_cast<T>(dims[axis--])) {
          io.out<T>(0)[axis * count + i] = index % static_cast<T>(dims[axis]);
        }
      }
      return absl::OkStatus();
    });
  });
}

}  // namespace

void RegisterIndexMathOps(OpRegistry& ops) {
  ops.Add("BroadcastArgs", "const T, const T -> T", BroadcastArgs).Where("T", kIndexTypes);
  ops.Add("BroadcastGradientArgs", "const T, const T -> r0: T, r1: T", BroadcastGradientArgs)
      .Where("T", kIndexTypes);
  ops.Add("ConcatOffset", "const int32, const shape_type... -> shape_type...N", ConcatOffset)
      .Where("shape_type", kIndexTypes);
  ops.Add("InvertPermutation", "T -> T", InvertPermutation).Where("T", kIndexTypes);
  ops.Add("UnravelIndex", "Tidx, const Tidx -> Tidx", UnravelIndex).Where("Tidx", kIndexTypes);
}

}  // namespace tenon
