// Ops that move the entries of sparse tensors, whatever their type.
#include <algorithm>

#include "ops/axis.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/sparse/sparse_tensor.h"

namespace tenon {
namespace {

struct SparseToDense {
  bool validate_indices = true;

  absl::Status Prepare(PrepareContext& c) const {
    const Shape& indices = c.shape(0);
    TENON_RETURN_IF_ERROR(CheckRank("default_value", c.shape(3), 0));
    const int64_t count = indices.rank() > 0 ? indices[0] : 1;
    if (indices.rank() > 2 || !MayBeEqual(c.shape(1), {indices.rank() > 1 ? indices[1] : 1}) ||
        (c.shape(2).rank() > 0 && !MayBeEqual(c.shape(2), {count}))) {
      return InvalidArgument("indices ", indices, ", output_shape ", c.shape(1), " and values ",
                             c.shape(2), " do not fit together");
    }
    TENON_ASSIGN_OR_RETURN(const Shape shape, c.ReadShape(1));
    if (count > 0 && shape.num_elements() == 0) {
      return InvalidArgument("the empty shape ", shape, " cannot have ", count, " entries");
    }
    c.SetOutput(0, shape);
    if (!c.NeedsKernel()) return absl::OkStatus();
    const DType dtype = c.output_type(0);
    return c.Run([=, this, is_wide = c.input_type(0) == DType::kInt64,
                  step = c.shape(2).rank() == 0 ? 0 : 1](const RunContext& io) {
      FillElements(io, dtype, io.in(3), shape.num_elements(), io.out(0));
      absl::Status status;
      WithCopier(SizeOf(dtype), [&](auto copy) {
        status = is_wide ? Place(io, io.in<int64_t>(0), count, shape, step, copy)
                         : Place(io, io.in<int32_t>(0), count, shape, step, copy);
      });
      return status;
    });
  }

  template <typename Index, typename Copier>
  absl::Status Place(const RunContext& io, const Index* index, int64_t count, const Shape& shape,
                     int64_t value_step, Copier copy) const {
    const std::span<const int64_t> sizes = shape;
    const std::byte* values = io.in(2);
    std::byte* out = io.out(0);
    for (int64_t i = 0, last = -1; i < count; ++i) {
      int64_t place = 0;
      for (const int64_t size : sizes) {
        if (*index < 0 || *index >= size) return IndexOutOfRange(i, *index, size);
        place = place * size + *index++;
      }
      if (place <= last && validate_indices) {
        return InvalidArgument("indices[", int64_t{i}, "] is ",
                               place == last ? "repeated" : "out of order");
      }
      last = place;
      copy(values + i * value_step * copy.bytes, out + place * copy.bytes);
    }
    return absl::OkStatus();
  }
};

absl::Status SetInOrder(ComputeContext& c, const SparseTensor& sparse) {
  TENON_ASSIGN_OR_RETURN(SparseTensor sorted, sparse.InOrder(c));
  c.SetOutput(0, std::move(sorted.indices));
  c.SetOutput(1, std::move(sorted.values));
  return absl::OkStatus();
}

absl::Status SparseReorder(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const SparseTensor sparse, SparseTensor::Of(c, 0));
  return SetInOrder(c, sparse);
}

absl::Status SparseReorderShapes(PrepareContext& c) {
  c.SetOutput(0, c.shape(0));
  c.SetOutput(1, c.shape(1));
  return absl::OkStatus();
}

struct SparseConcat {
  int64_t concat_dim = 0;

  absl::Status InferShapes(PrepareContext& c) const { return SparseResultShapes(c); }

  absl::Status Compute(ComputeContext& c) const {
    const int parts = c.num_inputs() / 3;
    if (parts == 0) return InvalidArgument("there is nothing to join");
    TENON_ASSIGN_OR_RETURN(SparseTensor joined, SparseTensor::Of(c, 0, parts));
    TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(concat_dim, joined.rank()));
    int64_t total = 0;
    for (int i = 0; i < parts; ++i) total += c.input(parts + i).num_elements();
    TENON_RETURN_IF_ERROR(joined.Allocate(total, c.allocator()));
    int64_t* indices = joined.indices.mutable_data<int64_t>();
    std::byte* values = joined.values.mutable_data();
    joined.shape[axis] = 0;
    for (int i = 0; i < parts; ++i) {
      TENON_ASSIGN_OR_RETURN(const SparseTensor part, SparseTensor::Of(c, i, parts));
      Shape expected = joined.shape;
      expected[axis] = kUnknownSize;
      const int64_t offset = joined.shape[axis];
      if (!MayBeEqual(part.shape, expected) || part.shape[axis] >= kTooLarge - offset) {
        return InvalidArgument("part ", i, " has the shape ", part.shape, ", not ", expected);
      }
      std::ranges::copy(part.indices.values<int64_t>(), indices);
      for (int64_t j = 0; j < part.count(); ++j, indices += joined.rank()) {
        indices[axis] = static_cast<int64_t>(static_cast<uint64_t>(indices[axis]) + offset);
      }
      joined.values.KeepTextOf(part.values);
      values = std::copy_n(part.values.data(), part.values.num_bytes(), values);
      joined.shape[axis] += part.shape[axis];
    }
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, 2, joined.shape));
    return SetInOrder(c, joined);
  }
};

// Sets the three results from `first` on, `step` apart, to the entries within a box.
absl::Status SetSlice(ComputeContext& c, const SparseTensor& whole, const Shape& start,
                      const Shape& size, int first, int step) {
  Shape shape = whole.shape;
  for (int axis = 0; axis < whole.rank(); ++axis) {
    if (start[axis] < 0 || size[axis] < 0) {
      return InvalidArgument("start and size are negative on axis ", axis);
    }
    shape[axis] = std::clamp<int64_t>(shape[axis] - start[axis], 0, size[axis]);
  }
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto kept, room.Allocate(whole.count(), c.allocator()));
  int64_t count = 0;
  for (int64_t i = 0; i < whole.count(); ++i) {
    bool is_inside = true;
    for (int axis = 0; axis < whole.rank(); ++axis) {
      is_inside &=
          static_cast<uint64_t>(whole[i][axis]) - start[axis] < static_cast<uint64_t>(size[axis]);
    }
    kept[count] = i;
    count += is_inside ? 1 : 0;
  }
  TENON_ASSIGN_OR_RETURN(SparseTensor part, whole.Pick(c, kept.first(count)));
  int64_t* index = part.indices.mutable_data<int64_t>();
  for (int64_t i = 0; i < count; ++i) {
    for (const int64_t offset : start) *index++ -= offset;
  }
  c.SetOutput(first, std::move(part.indices));
  c.SetOutput(first + step, std::move(part.values));
  return SetIndexOutput(c, first + 2 * step, shape);
}

absl::Status SparseSlice(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const SparseTensor whole, SparseTensor::Of(c, 0));
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("start", c.input(3).shape(), whole.shape));
  TENON_RETURN_IF_ERROR(CheckEntryPerAxis("size", c.input(4).shape(), whole.shape));
  return SetSlice(c, whole, Shape(IntsOf(c.input(3))), Shape(IntsOf(c.input(4))), 0, 1);
}

// The first parts are one longer, if they cannot all be equal.
absl::Status SparseSplit(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const SparseTensor whole, SparseTensor::Of(c, 1));
  TENON_ASSIGN_OR_RETURN(const int64_t split_dim, ScalarOf<int64_t>("split_dim", c.input(0)));
  TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(split_dim, whole.rank()));
  const int parts = c.num_outputs() / 3;
  const int64_t length = whole.shape[axis];
  if (parts < 1 || parts > length) return InvalidArgument("cannot split ", length, " in ", parts);
  Shape start(Ints(whole.rank(), 0));
  Shape size = whole.shape;
  Pacer pacer(c);
  for (int i = 0; i < parts; ++i, start[axis] += size[axis]) {
    pacer.Spend(whole.indices.num_elements(), 1);
    size[axis] = length / parts + (i < length % parts ? 1 : 0);
    TENON_RETURN_IF_ERROR(SetSlice(c, whole, start, size, i, parts));
  }
  return absl::OkStatus();
}

}  // namespace

void RegisterSparseLayoutOps(OpRegistry& ops) {
  ops.Add("SparseToDense", "Tindices, const Tindices, T, T -> T", SparseToDense{})
      .Where("Tindices", kIndexTypes)
      .Attr("validate_indices", &SparseToDense::validate_indices);
  ops.Add("SparseReorder", "int64, T, int64 -> output_indices: int64, output_values: T",
          SparseReorder, SparseReorderShapes);
  ops.Add(
         "SparseConcat",
         "int64..., T..., int64... -> output_indices: int64, output_values: T, output_shape: int64",
         SparseConcat{})
      .Attr("concat_dim", &SparseConcat::concat_dim)
      .Required();
  ops.Add("SparseSlice",
          "int64, T, int64, int64, int64 -> output_indices: int64, output_values: T, output_shape: "
          "int64",
          SparseSlice, SparseResultShapes);
  ops.Add("SparseSplit",
          "int64, int64, T, int64 -> output_indices: int64...num_split, output_values: "
          "T...num_split, output_shape: int64...num_split",
          SparseSplit, SparseResultShapes);
}

}  // namespace tenon
