#include "ops/sparse/sparse_tensor.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Sorts `order` stably by one coordinate, a byte at a time, passing over bytes that never differ.
void SortByAxis(Pacer& pacer, const SparseTensor& sparse, int axis, std::span<int64_t>& order,
                std::span<int64_t>& spare) {
  const int64_t* coordinates = sparse.indices.data<int64_t>() + axis;
  const auto key = [coordinates, rank = sparse.rank()](int64_t entry) {
    return static_cast<uint64_t>(coordinates[entry * rank] ^ INT64_MIN);
  };
  const int64_t count = sparse.count();
  uint64_t differing = 0;
  for (int64_t i = 0; i < count; ++i) differing |= key(i) ^ key(0);
  for (int shift = 0; shift < static_cast<int>(std::bit_width(differing)); shift += 8) {
    int64_t starts[257] = {};
    for (int64_t i = 0; i < count; ++i) ++starts[(key(i) >> shift & 0xFF) + 1];
    std::partial_sum(starts, starts + 256, starts);
    pacer.InPieces(count, 5, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i)
        spare[starts[key(order[i]) >> shift & 0xFF]++] = order[i];
    });
    std::swap(order, spare);
  }
}

}  // namespace

absl::StatusOr<SparseTensor> SparseTensor::Of(const ComputeContext& c, int first, int step) {
  const Tensor& sizes = c.input(first + 2 * step);
  TENON_RETURN_IF_ERROR(CountSparseRows(c.input(first), c.input(first + step), sizes).status());
  SparseTensor sparse{c.input(first), c.input(first + step), Shape(IntsOf(sizes))};
  if (sparse.shape.IsFullyKnown()) return sparse;
  return InvalidArgument("the dense shape holds the negative size ",
                         std::ranges::min(sparse.shape));
}

absl::Status SparseTensor::Allocate(int64_t entries, Allocator* allocator) {
  TENON_ASSIGN_OR_RETURN(indices, Tensor::Allocate(DType::kInt64, {entries, rank()}, allocator));
  TENON_ASSIGN_OR_RETURN(values, Tensor::Allocate(values.dtype(), {entries}, allocator));
  return absl::OkStatus();
}

absl::StatusOr<SparseTensor> SparseTensor::Pick(const ComputeContext& c,
                                                std::span<const int64_t> entries) const {
  SparseTensor picked = *this;
  TENON_RETURN_IF_ERROR(picked.Allocate(std::ssize(entries), c.allocator()));
  if (entries.empty()) return picked;
  picked.values.KeepTextOf(values);
  const auto gather = [&](const Tensor& from, Tensor& to) {
    const Gather rows{.table_rows = count(),
                      .row_bytes = static_cast<int64_t>(from.num_bytes()) / count()};
    rows.Run(c, from.data(), entries, to.mutable_data());
  };
  gather(indices, picked.indices);
  gather(values, picked.values);
  return picked;
}

absl::StatusOr<SparseTensor> SparseTensor::InOrder(const ComputeContext& c) const {
  int64_t sorted = 1;
  while (sorted < count() &&
         !std::ranges::lexicographical_compare((*this)[sorted], (*this)[sorted - 1])) {
    ++sorted;
  }
  if (sorted >= count()) return *this;
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto both, room.Allocate(2 * count(), c.allocator()));
  std::span<int64_t> order = both.first(count());
  std::span<int64_t> spare = both.last(count());
  std::iota(order.begin(), order.end(), 0);
  Pacer pacer(c);
  for (int axis = rank() - 1; axis >= 0; --axis) SortByAxis(pacer, *this, axis, order, spare);
  return Pick(c, order);
}

absl::Status SparseResultShapes(PrepareContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.SetOutput(i, UnknownSizes(i < c.num_outputs() / 3 ? 2 : 1));
  }
  return absl::OkStatus();
}

void SetSparseMatrixShapes(PrepareContext& c) {
  c.SetOutput(0, {kUnknownSize, 2});
  c.SetOutput(1, {kUnknownSize});
  c.SetOutput(2, {2});
}

absl::Status CheckSparseIndices(const Shape& indices, const Shape& dense_shape) {
  TENON_RETURN_IF_ERROR(CheckRank("indices", indices, 2));
  if (MayBeEqual(dense_shape, {indices[1]})) return absl::OkStatus();
  return InvalidArgument("the dense shape must have an entry for each column of indices ", indices,
                         ", but has the shape ", dense_shape);
}

absl::StatusOr<int64_t> CountSparseRows(const Tensor& indices, const Tensor& values,
                                        const Tensor& dense_shape) {
  TENON_RETURN_IF_ERROR(CheckSparseIndices(indices.shape(), dense_shape.shape()));
  if (values.shape() != Shape{indices.shape()[0]}) {
    return InvalidArgument("values ", values.shape(), " must be one for each row of indices ",
                           indices.shape());
  }
  if (dense_shape.num_elements() == 0) return InvalidArgument("the dense shape has no axis");
  const int64_t rows = dense_shape.data<int64_t>()[0];
  if (rows < 0) return InvalidArgument("the dense shape holds the negative size ", rows);
  return rows;
}

absl::Status CountEntriesByRow(const Tensor& indices, std::span<int64_t> sizes) {
  std::ranges::fill(sizes, 0);
  const int64_t rank = indices.shape()[1];
  for (int64_t i = 0; i < indices.shape()[0]; ++i) {
    const int64_t row = indices.data<int64_t>()[i * rank];
    if (row < 0 || row >= std::ssize(sizes)) {
      return InvalidArgument("entry ", i, " is in row ", row, ", outside [0, ", sizes.size(), ")");
    }
    ++sizes[row];
  }
  return absl::OkStatus();
}

}  // namespace tenon
