// Making ragged tensors, picking their rows, and turning them into dense and sparse ones.
#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "ops/engines/block_copy.h"
#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/scratch.h"
#include "ops/engines/strided_copy.h"
#include "ops/operands.h"
#include "ops/results.h"
#include "ops/sizes.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_ops.h"

namespace tenon {
namespace {

using Levels = std::vector<RowSplits>;  // Outermost first.

// Reads the splits in the operands before `values`.
absl::StatusOr<Levels> ReadLevels(const ComputeContext& c, int values) {
  if (values == 0) return InvalidArgument("a ragged tensor needs row splits");
  TENON_RETURN_IF_ERROR(CheckHasAxes("values", c.input(values).shape()));
  Levels levels;
  for (int64_t level = values - 1, items = c.input(values).shape()[0]; level >= 0; --level) {
    TENON_ASSIGN_OR_RETURN(RowSplits splits, RowSplits::Of(c, static_cast<int>(level), items));
    items = splits.count();
    levels.insert(levels.begin(), std::move(splits));
  }
  return levels;
}

int64_t ItemBytes(const Tensor& values) {
  return values.shape().Product(1, values.rank()) * SizeOf(values.dtype());
}

absl::Status RaggedGather(ComputeContext& c) {
  const int depth = c.num_inputs() - 2;
  const Tensor& values = c.input(depth);
  const Shape& picked = c.input(depth + 1).shape();
  TENON_ASSIGN_OR_RETURN(const Levels levels, ReadLevels(c, depth));
  TENON_ASSIGN_OR_RETURN(const Tensor indices, Int64Operand(c, depth + 1));
  if (c.num_outputs() != picked.rank() + depth) {
    return InvalidArgument("indices ", picked, " do not give ", c.num_outputs() - 1,
                           " ragged axes");
  }
  const RowFinder finder(DType::kInt64, indices.num_elements(), {levels[0].count()});
  TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(indices.data(), nullptr));

  // The items that a picked row spans, so many levels down.
  const auto span_of = [&](int64_t row, int steps) {
    std::pair<int64_t, int64_t> span{row, row + 1};
    for (int i = 0; i < steps; ++i) span = {levels[i][span.first], levels[i][span.second]};
    return span;
  };
  int output = 0;
  for (int axis = 1; axis < picked.rank(); ++axis) {
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto splits,
                           room.Allocate(picked.Product(0, axis) + 1, c.allocator()));
    for (int64_t i = 0; i < std::ssize(splits); ++i) splits[i] = i * picked[axis];
    TENON_RETURN_IF_ERROR(SetIndexOutput(c, output++, splits));
  }
  int64_t items = std::ssize(rows);
  for (int level = 0; level < depth; ++level) {
    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto splits, room.Allocate(AddSizes(items, 1), c.allocator()));
    int64_t* out = splits.data();
    items = *out = 0;
    for (const int64_t row : rows) {
      for (auto [i, end] = span_of(row, level); i < end; ++i) {
        *++out = items = AddSizes(items, levels[level].length(i));
      }
    }
    if (level > 0 || picked.rank() > 0) TENON_RETURN_IF_ERROR(SetIndexOutput(c, output++, splits));
  }
  Shape shape = values.shape();
  shape[0] = items;
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(output, std::move(shape)));
  const int64_t bytes = ItemBytes(values);
  std::byte* out = result->mutable_data();
  for (const int64_t row : rows) {
    const auto [begin, end] = span_of(row, depth);
    CopyBytes(values.data() + begin * bytes, out, (end - begin) * bytes);
    out += (end - begin) * bytes;
  }
  return absl::OkStatus();
}

absl::Status RaggedGatherShapes(PrepareContext& c) {
  Shape values = c.shape(c.num_inputs() - 2);
  TENON_RETURN_IF_ERROR(CheckHasAxes("values", values));
  values[0] = kUnknownSize;
  for (int i = 0; i < c.num_outputs(); ++i) c.SetOutput(i, {kUnknownSize});
  c.SetOutput(c.num_outputs() - 1, std::move(values));
  return absl::OkStatus();
}

constexpr TypeSet kRangeTypes =
    kIndexTypes | TypeSet{DType::kBfloat16, DType::kFloat32, DType::kFloat64};

template <typename T>
int64_t RangeLength(T start, T limit, T delta) {
  if (delta > T{0} ? limit <= start : limit >= start) return 0;
  if constexpr (std::integral<T>) {
    const auto distance = Wrapping(std::max(start, limit)) - Wrapping(std::min(start, limit));
    const auto step = delta > 0 ? Wrapping(delta) : 0 - Wrapping(delta);
    return static_cast<int64_t>(std::min<uint64_t>((distance - 1) / step + 1, kTooLarge));
  } else {
    const double length = std::ceil(std::abs(static_cast<double>((limit - start) / delta)));
    return length < Shape::kMaxElements ? static_cast<int64_t>(length) : kTooLarge;
  }
}

template <typename T>
absl::Status SetRanges(ComputeContext& c, std::span<int64_t> splits) {
  const auto at = [&](int operand, int64_t row) {
    return c.input(operand).data<T>()[c.input(operand).rank() == 0 ? 0 : row];
  };
  splits[0] = 0;
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    if (at(2, row) == T{0}) return InvalidArgument("the delta of row ", row, " is zero");
    splits[row + 1] = AddSizes(splits[row], RangeLength(at(0, row), at(1, row), at(2, row)));
  }
  TENON_RETURN_IF_ERROR(SetIndexOutput(c, 0, splits));
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(1, {splits.back()}));
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    T value = at(0, row);
    const T delta = at(2, row);
    for (T& out :
         std::span(result->mutable_data<T>() + splits[row], splits[row + 1] - splits[row])) {
      out = std::exchange(value, static_cast<T>(Wrapping(value) + Wrapping(delta)));
    }
  }
  return absl::OkStatus();
}

absl::Status RaggedRange(ComputeContext& c) {
  Shape rows;
  for (int i = 0; i < 3; ++i) {
    const Shape& shape = c.input(i).shape();
    if (shape.rank() == 0) continue;
    if (shape.rank() > 1 || (rows.rank() > 0 && rows != shape)) {
      return InvalidArgument("starts, limits and deltas must be scalars or vectors of one length");
    }
    rows = shape;
  }
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto splits, room.Allocate(rows.num_elements() + 1, c.allocator()));
  return VisitType<kRangeTypes>(c.input_type(0),
                                [&]<typename T>() { return SetRanges<T>(c, splits); });
}

absl::Status RaggedToSparse(ComputeContext& c) {
  const int depth = c.num_inputs() - 1;
  const Tensor& values = c.input(depth);
  TENON_ASSIGN_OR_RETURN(const Levels levels, ReadLevels(c, depth));
  const int rank = depth + values.rank();
  TENON_ASSIGN_OR_RETURN(Tensor* const indices, c.AllocateOutput(0, {values.num_elements(), rank}));
  c.SetOutput(1, values.View({values.num_elements()}));
  Ints sizes{levels[0].count()};
  for (const RowSplits& level : levels) sizes.push_back(level.Longest());
  sizes.insert(sizes.end(), values.shape().begin() + 1, values.shape().end());
  TENON_RETURN_IF_ERROR(SetIndexOutput(c, 2, sizes));

  const int64_t per_item = values.shape().Product(1, values.rank());
  Ints row_storage(depth, 0);
  Ints place_storage(rank, 0);
  int64_t* const rows = row_storage.data();  // The row of each level that holds the item.
  int64_t* const place = place_storage.data();
  int64_t* out = indices->mutable_data<int64_t>();
  for (int64_t item = 0; per_item > 0 && item < values.shape()[0]; ++item) {
    int64_t child = item;
    for (int level = depth - 1; level >= 0; child = rows[level--]) {
      while (levels[level][rows[level] + 1] <= child) ++rows[level];
      place[level + 1] = child - levels[level][rows[level]];
    }
    place[0] = child;
    for (int64_t i = 0; i < per_item; ++i) {
      CopyBytes(reinterpret_cast<std::byte*>(place), reinterpret_cast<std::byte*>(out),
                rank * sizeof *out);
      out += rank;
      for (int axis = rank - 1; axis > depth && ++place[axis] == sizes[axis]; --axis)
        place[axis] = 0;
    }
  }
  return absl::OkStatus();
}

absl::Status RaggedToSparseShapes(PrepareContext& c) {
  const int rank = c.num_inputs() - 1 + c.shape(c.num_inputs() - 1).rank();
  c.SetOutput(0, {kUnknownSize, rank});
  c.SetOutput(1, {kUnknownSize});
  c.SetOutput(2, {rank});
  return absl::OkStatus();
}

// Copies the rows from `begin` up to `end` of one level into a dense tensor, as far as they fit.
struct Densifier {
  const Levels& levels;
  const Shape& shape;
  const std::byte* values;
  int64_t item_bytes;

  void Copy(int level, int64_t begin, int64_t end, std::byte* out) const {
    const RowSplits& splits = levels[level];
    const int64_t row_bytes = shape.Product(level + 1, std::ssize(levels) + 1) * item_bytes;
    const bool is_last = level + 1 == std::ssize(levels);
    const int64_t width = shape[level + 1];
    for (int64_t row = begin; row < std::min(end, begin + shape[level]); ++row, out += row_bytes) {
      if (is_last) {
        CopyBytes(values + splits[row] * item_bytes, out,
                  std::min(splits.length(row), width) * item_bytes);
      } else {
        Copy(level + 1, splits[row], splits[row + 1], out);
      }
    }
  }
};

// The operands are the shape, the values, the default, and the partitions.
struct RaggedToDense {
  static constexpr int kFirstPartition = 3;

  std::vector<std::string> partitions;
  int skipped = 0;  // 1 if the first partition only gives the number of rows.

  int depth() const { return static_cast<int>(partitions.size()) - skipped; }

  absl::Status Init(InitContext& c) {
    skipped = !partitions.empty() && partitions[0] == "FIRST_DIM_SIZE" ? 1 : 0;
    bool fits = std::ssize(partitions) == c.num_inputs() - kFirstPartition && depth() > 0;
    for (int i = skipped; fits && i < std::ssize(partitions); ++i) {
      fits = partitions[i] == "ROW_SPLITS" || (i > 0 && partitions[i] == "VALUE_ROWIDS");
    }
    if (fits) return absl::OkStatus();
    return InvalidArgument("cannot have the row_partition_types ", ToString(partitions));
  }

  // Sizes that the data decides are left unknown.
  absl::StatusOr<Shape> AskedShape(const Shape& values, const Tensor* asked) const {
    TENON_RETURN_IF_ERROR(CheckHasAxes("values", values));
    Shape shape = UnknownSizes(depth() + 1);
    shape.Append(values.Slice(1));
    if (asked == nullptr) return shape;
    const Shape sizes(IntsOf(*asked));
    if (asked->rank() == 0 && sizes[0] == kUnknownSize) return shape;
    if (asked->rank() == 1 && MayBeEqual(sizes, shape) && std::ranges::min(sizes) >= kUnknownSize) {
      return MergeShapes(sizes, shape);
    }
    return InvalidArgument("the shape ", sizes, " does not fit the ragged tensor ", shape);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    const Tensor* asked = c.CanRead(0) ? *c.Read(0) : nullptr;
    TENON_ASSIGN_OR_RETURN(Shape shape, AskedShape(c.shape(1), asked));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::StatusOr<Levels> ReadPartitions(const ComputeContext& c) const {
    int64_t rows = c.input(kFirstPartition).num_elements() - 1;
    if (skipped > 0) {
      if (rows != 0) return InvalidArgument("the number of rows must be one integer");
      rows = IntsOf(c.input(kFirstPartition))[0];
    }
    Levels levels;
    for (int i = skipped; i < std::ssize(partitions); ++i) {
      const int operand = kFirstPartition + i;
      TENON_RETURN_IF_ERROR(CheckRank("a row partition", c.input(operand).shape(), 1));
      TENON_ASSIGN_OR_RETURN(RowSplits splits, partitions[i] == "ROW_SPLITS"
                                                   ? RowSplits::Of(c, operand)
                                                   : RowSplits::OfRowIds(c, operand, rows));
      if (splits.count() != rows) {
        return InvalidArgument("partition ", i, " has ", splits.count(), " rows, not ", rows);
      }
      rows = splits.total();
      levels.push_back(std::move(splits));
    }
    if (rows <= c.input(1).shape()[0]) return levels;
    return InvalidArgument("the rows hold ", rows, " values, but values is ", c.input(1).shape());
  }

  static absl::Status FillWithDefault(ComputeContext& c, Tensor& result) {
    const Tensor& fallback = c.input(2);
    const Ints strides = DenseStrides(fallback.shape());
    StridedCopy fill(result.dtype());
    for (int axis = result.rank() - 1, own = fallback.rank() - 1; axis >= 0; --axis, --own) {
      const bool repeats = own < 0 || fallback.shape()[own] == 1;
      if (fallback.rank() >= c.input(1).rank() ||
          (!repeats && fallback.shape()[own] != result.shape()[axis])) {
        return InvalidArgument("default_value ", fallback.shape(), " does not fit a row of values ",
                               c.input(1).shape());
      }
      fill.AddAxis(result.shape()[axis], repeats ? 0 : strides[own]);
    }
    if (result.num_elements() > 0) fill.Run(c, fallback.data(), result.mutable_data());
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& values = c.input(1);
    TENON_ASSIGN_OR_RETURN(Shape shape, AskedShape(values.shape(), &c.input(0)));
    TENON_ASSIGN_OR_RETURN(const Levels levels, ReadPartitions(c));
    for (int axis = 0; axis <= depth(); ++axis) {
      if (IsKnown(shape[axis])) continue;
      shape[axis] = axis == 0 ? levels[0].count() : levels[axis - 1].Longest();
    }
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, shape));
    TENON_RETURN_IF_ERROR(FillWithDefault(c, *result));
    Densifier{levels, shape, values.data(), ItemBytes(values)}.Copy(0, 0, levels[0].count(),
                                                                    result->mutable_data());
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterRaggedOps(OpRegistry& ops) {
  ops.Add("RaggedGather",
          "Tsplits..., T, index -> output_nested_splits: Tsplits...OUTPUT_RAGGED_RANK, "
          "output_dense_values: T(Tvalues)",
          RaggedGather, RaggedGatherShapes)
      .Where("Tsplits", kIndexTypes);
  ops.Add("RaggedRange", "T, T, T -> rt_nested_splits: index(Tsplits=int64), rt_dense_values: T",
          RaggedRange, ResultsAreVectors)
      .Where("T", kRangeTypes);
  ops.Add("RaggedTensorToSparse",
          "Tsplits..., T -> sparse_indices: int64, sparse_values: T, sparse_dense_shape: int64",
          RaggedToSparse, RaggedToSparseShapes)
      .Where("Tsplits", kIndexTypes);
  ops.Add("RaggedTensorToTensor", "const index, T, T, Tindex... -> T", RaggedToDense{})
      .Where("Tindex", kIndexTypes)
      .Attr("row_partition_types", &RaggedToDense::partitions)
      .Required();
}

}  // namespace tenon
