// Ops that give the entries of a sparse tensor other rows.
#include <algorithm>

#include "absl/strings/str_join.h"
#include "ops/engines/block_copy.h"
#include "ops/engines/scratch.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"
#include "ops/sparse/sparse_tensor.h"

namespace tenon {
namespace {

// The results are the indices and the values, in order of row and with a default in each empty row;
// which rows were empty; and where each entry went.
// `indices` is operand 0 as a matrix.
absl::Status FillRows(ComputeContext& c, const Tensor& indices, int64_t rows) {
  const Tensor& values = c.input(1);
  TENON_RETURN_IF_ERROR(CheckRank("default_value", c.input(3).shape(), 0));
  const int64_t entries = indices.shape()[0];
  const int64_t rank = indices.shape()[1];
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const std::span<int64_t> next, room.Allocate(rows, c.allocator()));
  TENON_RETURN_IF_ERROR(CountEntriesByRow(indices, next));
  const int64_t total = entries + std::ranges::count(next, 0);
  TENON_ASSIGN_OR_RETURN(
      Tensor* const new_indices,
      c.AllocateOutput(0, c.input(0).rank() == 1 ? Shape{total} : Shape{total, rank}));
  TENON_ASSIGN_OR_RETURN(Tensor* const new_values, c.AllocateOutput(1, {total}));
  TENON_ASSIGN_OR_RETURN(Tensor* const was_empty, c.AllocateOutput(2, {rows}));
  TENON_ASSIGN_OR_RETURN(Tensor* const places, c.AllocateOutput(3, {entries}));

  const auto size = static_cast<int64_t>(SizeOf(values.dtype()));
  int64_t* coordinates = new_indices->mutable_data<int64_t>();
  for (int64_t row = 0, place = 0; row < rows; ++row) {
    const int64_t count = std::exchange(next[row], place);
    was_empty->mutable_data<bool>()[row] = count == 0;
    if (count == 0) {
      std::fill_n(coordinates + place * rank, rank, 0);
      coordinates[place * rank] = row;
      CopyBytes(c.input(3).data(), new_values->mutable_data() + place * size, size);
    }
    place += std::max<int64_t>(count, 1);
  }
  for (int64_t i = 0; i < entries; ++i) {
    const int64_t* entry = indices.data<int64_t>() + i * rank;
    const int64_t place = places->mutable_data<int64_t>()[i] = next[entry[0]]++;
    std::copy_n(entry, rank, coordinates + place * rank);
    CopyBytes(values.data() + i * size, new_values->mutable_data() + place * size, size);
  }
  return absl::OkStatus();
}

absl::Status FillEmptyRows(ComputeContext& c) {
  TENON_ASSIGN_OR_RETURN(const int64_t rows, CountSparseRows(c.input(0), c.input(1), c.input(2)));
  return FillRows(c, c.input(0), rows);
}

absl::Status FillEmptyRaggedRows(ComputeContext& c) {
  const Tensor& ids = c.input(0);
  TENON_ASSIGN_OR_RETURN(const int64_t rows, ScalarOf<int64_t>("nrows", c.input(2)));
  if (ids.rank() != 1 || ids.shape() != c.input(1).shape() || rows < 0) {
    return InvalidArgument("value_rowids ", ids.shape(), " and values ", c.input(1).shape(),
                           " do not make ", rows, " rows");
  }
  return FillRows(c, ids.View({ids.num_elements(), 1}), rows);
}

absl::Status FillEmptyRowsShapes(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckSparseIndices(c.shape(0), c.shape(2)));
  c.SetOutput(0, {kUnknownSize, c.shape(0)[1]});
  c.SetOutput(1, {kUnknownSize});
  c.SetOutput(2, {kUnknownSize});
  c.SetOutput(3, {c.shape(0)[0]});
  return absl::OkStatus();
}

// The product of sizes that may well exceed any dense tensor's, without the one at `skipped`.
absl::StatusOr<int64_t> DenseCount(std::span<const int64_t> sizes, const int64_t* skipped) {
  int64_t product = 1;
  for (const int64_t& size : sizes) {
    if (&size != skipped && (size < 0 || __builtin_mul_overflow(product, size, &product))) {
      return InvalidArgument("[", absl::StrJoin(sizes, ","), "] is not a valid dense shape");
    }
  }
  return product;
}

absl::Status CheckReshape(const Shape& indices, const Shape& shape, const Shape& new_shape) {
  TENON_RETURN_IF_ERROR(CheckSparseIndices(indices, shape));
  return CheckRank("new_shape", new_shape, 1);
}

absl::Status Reshape(ComputeContext& c) {
  const Tensor& indices = c.input(0);
  TENON_RETURN_IF_ERROR(CheckReshape(indices.shape(), c.input(1).shape(), c.input(2).shape()));
  const std::span<const int64_t> from = c.input(1).values<int64_t>();
  TENON_ASSIGN_OR_RETURN(Tensor* const shape, c.AllocateOutput(1, c.input(2).shape()));
  const std::span<int64_t> to = shape->mutable_values<int64_t>();
  std::ranges::copy(c.input(2).values<int64_t>(), to.begin());

  const auto missing = std::ranges::find(to, -1);
  TENON_ASSIGN_OR_RETURN(const int64_t count, DenseCount(from, nullptr));
  TENON_ASSIGN_OR_RETURN(const int64_t given, DenseCount(to, std::to_address(missing)));
  if (missing == to.end() ? given != count : given == 0 || count % given != 0) {
    return InvalidArgument("cannot reshape [", absl::StrJoin(from, ","), "] to [",
                           absl::StrJoin(to, ","), "]");
  }
  if (missing != to.end()) *missing = count / given;
  if (std::ranges::equal(from, to)) {
    c.SetOutput(0, indices);
    return absl::OkStatus();
  }

  const int64_t entries = indices.shape()[0];
  if (entries > 0 && count == 0)
    return InvalidArgument("the dense shape is empty, but has entries");
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, {entries, std::ssize(to)}));
  const int64_t* in = indices.data<int64_t>();
  for (int64_t i = 0; i < entries && !to.empty(); ++i) {
    uint64_t flat = 0;  // Indices are not checked, as in TensorFlow, so this may wrap around.
    for (const int64_t size : from) flat = flat * size + *in++;
    int64_t* out = result->mutable_data<int64_t>() + i * std::ssize(to);
    for (size_t axis = to.size() - 1; axis > 0; flat /= to[axis--]) out[axis] = flat % to[axis];
    out[0] = static_cast<int64_t>(flat);
  }
  return absl::OkStatus();
}

absl::Status ReshapeShapes(PrepareContext& c) {
  TENON_RETURN_IF_ERROR(CheckReshape(c.shape(0), c.shape(1), c.shape(2)));
  c.SetOutput(0, {c.shape(0)[0], c.shape(2)[0]});
  c.SetOutput(1, c.shape(2));
  return absl::OkStatus();
}

}  // namespace

void RegisterSparseRowOps(OpRegistry& ops) {
  ops.Add("RaggedFillEmptyRows",
          "int64, T, int64, T -> output_value_rowids: int64, output_values: T, "
          "empty_row_indicator: bool, reverse_index_map: int64",
          FillEmptyRaggedRows, ResultsAreVectors);
  ops.Add("SparseFillEmptyRows",
          "int64, T, int64, T -> output_indices: int64, output_values: T, empty_row_indicator: "
          "bool, reverse_index_map: int64",
          FillEmptyRows, FillEmptyRowsShapes);
  ops.Add("SparseReshape", "int64, int64, int64 -> output_indices: int64, output_shape: int64",
          Reshape, ReshapeShapes);
}

}  // namespace tenon
