// Ops that deal rows out to several tensors, and put them together again.
#include <algorithm>
#include <vector>

#include "ops/array/array_ops.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/pacer.h"
#include "ops/engines/strided_copy.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// The shape of a result with `count` rows, each like the slice of `data` that one index stands for.
absl::StatusOr<Shape> RowsShape(int64_t count, const Shape& indices, const Shape& data) {
  TENON_ASSIGN_OR_RETURN(Shape shape, ShapeBehind("the indices", indices, data));
  shape.Insert(0, count);
  return shape;
}

absl::Status DynamicPartition(ComputeContext& c) {
  const Tensor& data = c.input(0);
  const std::span<const int32_t> partitions = c.input(1).values<int32_t>();
  TENON_ASSIGN_OR_RETURN(Shape shape, RowsShape(0, c.input(1).shape(), data.shape()));
  Ints counts(c.num_outputs());
  for (int64_t i = 0; i < std::ssize(partitions); ++i) {
    if (partitions[i] < 0 || partitions[i] >= c.num_outputs()) {
      return InvalidArgument("partitions[", i, "] = ", partitions[i], " is not in [0, ",
                             c.num_outputs(), ")");
    }
    ++counts.data()[partitions[i]];
  }
  std::vector<std::byte*> ends;
  for (int i = 0; i < c.num_outputs(); ++i) {
    shape[0] = counts[i];
    TENON_ASSIGN_OR_RETURN(Tensor* const part, c.AllocateOutput(i, shape));
    ends.push_back(part->mutable_data());
  }
  WithCopier(shape.Product(1, shape.rank()) * SizeOf(data.dtype()), [&](auto copy) {
    const std::byte* row = data.data();
    for (const int32_t partition : partitions) {
      copy(row, ends[partition]);
      ends[partition] += copy.bytes;
      row += copy.bytes;
    }
  });
  return absl::OkStatus();
}

absl::Status PartitionShapes(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(const Shape shape, RowsShape(kUnknownSize, c.shape(1), c.shape(0)));
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, shape);
  return absl::OkStatus();
}

// `shape_of` gives the shape of an operand.
absl::StatusOr<Shape> StitchedShape(int parts, absl::FunctionRef<const Shape&(int)> shape_of) {
  if (parts == 0) return InvalidArgument("has nothing to stitch");
  TENON_ASSIGN_OR_RETURN(Shape shape, RowsShape(kUnknownSize, shape_of(0), shape_of(parts)));
  for (int i = 1; i < parts; ++i) {
    TENON_ASSIGN_OR_RETURN(const Shape other,
                           RowsShape(kUnknownSize, shape_of(i), shape_of(parts + i)));
    if (!MayBeEqual(shape, other)) {
      return InvalidArgument("data ", i, " has rows of ", other.Slice(1), ", not ", shape.Slice(1));
    }
  }
  return shape;
}

// The last row given for an index wins. Rows that no index names are zeros.
absl::Status DynamicStitch(ComputeContext& c) {
  const int parts = c.num_inputs() / 2;
  TENON_ASSIGN_OR_RETURN(
      Shape shape, StitchedShape(parts, [&](int i) -> const Shape& { return c.input(i).shape(); }));
  Pacer pacer(c);  // The parts may all be one tensor.
  int32_t last = -1;
  for (int i = 0; i < parts; ++i) {
    pacer.Spend(c.input(i).num_elements(), 1);
    for (const int32_t index : c.input(i).values<int32_t>()) {
      if (index < 0) return InvalidArgument("indices ", i, " hold the negative index ", index);
      last = std::max(last, index);
    }
  }
  shape[0] = int64_t{last} + 1;
  TENON_ASSIGN_OR_RETURN(Tensor* const merged, c.AllocateOutput(0, shape));
  FillElements(c, merged->dtype(), kZeroElement, shape.num_elements(), merged->mutable_data());
  WithCopier(shape.Product(1, shape.rank()) * SizeOf(merged->dtype()), [&](auto copy) {
    std::byte* const to = merged->mutable_data();
    for (int i = 0; i < parts; ++i) {
      pacer.Spend(c.input(parts + i).num_elements(), 1);
      const std::byte* row = c.input(parts + i).data();
      for (const int32_t index : c.input(i).values<int32_t>()) {
        copy(row, to + index * copy.bytes);
        row += copy.bytes;
      }
    }
  });
  return absl::OkStatus();
}

absl::Status StitchShape(PrepareContext& c) {
  TENON_ASSIGN_OR_RETURN(Shape shape, StitchedShape(c.num_inputs() / 2, [&](int i) -> const Shape& {
                           return c.shape(i);
                         }));
  c.SetOutput(0, std::move(shape));
  return absl::OkStatus();
}

}  // namespace

void RegisterPartitionOps(OpRegistry& ops) {
  ops.Add("DynamicPartition", "T, int32 -> T...num_partitions", DynamicPartition, PartitionShapes);
  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    ops.Add(name, "int32..., T... -> T", DynamicStitch, StitchShape);
  }
}

}  // namespace tenon
