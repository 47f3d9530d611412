// Ops that pick slices of a table by index.
#include "ops/array/gather.h"

#include <optional>
#include <vector>

#include "ops/array/array_ops.h"
#include "ops/axis.h"
#include "ops/engines/block_copy.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

// Constant indices often count upwards for a while, as those of a matrix's triangle do. Each such
// run is one copy.
struct RunsKernel {
  struct Run {
    int64_t offset;
    int64_t bytes;
  };
  std::vector<Run> runs;
  int64_t tables;
  int64_t table_bytes;
  int64_t picked_bytes;

  // None if an index is out of range, or the runs are too short to pay.
  static std::optional<RunsKernel> For(const Tensor& indices, const Gather& gather) {
    constexpr int64_t kMaxIndices = 1 << 14;  // A plan keeps the runs, so they must be few.
    constexpr int64_t kMinMeanLength = 4;
    const int64_t count = indices.num_elements();
    if (gather.batches > 1 || count < kMinMeanLength || count > kMaxIndices) return std::nullopt;
    RunsKernel kernel{
        {}, gather.tables, gather.table_rows * gather.row_bytes, count * gather.row_bytes};
    int64_t next = kNoRow;
    for (const int64_t index : IntsOf(indices)) {
      if (!IsBelow(index, gather.table_rows)) return std::nullopt;
      if (index != next) kernel.runs.push_back({index * gather.row_bytes, 0});
      kernel.runs.back().bytes += gather.row_bytes;
      next = index + 1;
    }
    if (std::ssize(kernel.runs) * kMinMeanLength > count) return std::nullopt;
    return kernel;
  }

  void operator()(const RunContext& io) const {
    const double nanos = CopyNanos(1, picked_bytes) + 2 * CopyNanos(std::ssize(runs), 0);
    io.ParallelFor(tables, nanos, [&](int64_t begin, int64_t end, int) {
      std::byte* to = io.out(0) + begin * picked_bytes;
      for (int64_t table = begin; table < end; ++table) {
        const std::byte* from = io.in(0) + table * table_bytes;
        for (const Run& run : runs) {
          CopyBytes(from + run.offset, to, run.bytes);
          to += run.bytes;
        }
      }
    });
  }
};

absl::Status RunGather(PrepareContext& c, RowFinder finder, Gather gather) {
  c.SetScratch(finder.scratch_bytes());
  return c.Run([finder = std::move(finder), gather](const RunContext& io) {
    auto rows = finder.Find(io.in(1), io.scratch<int64_t>());
    if (rows.ok()) gather.Run(io, io.in(0), *rows, io.out(0));
    return std::move(rows).status();
  });
}

// The bytes in a slice of the table that spans its axes from `first` on.
int64_t SliceBytes(const PrepareContext& c, int first) {
  return c.shape(0).Product(first, c.shape(0).rank()) * SizeOf(c.input_type(0));
}

absl::Status GatherV1(PrepareContext& c) { return PrepareGather(c, 0, 0); }

struct GatherV2 {
  int64_t batch_dims = 0;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("axis", c.shape(2), 0));
    TENON_ASSIGN_OR_RETURN(const int64_t axis, c.ReadInt(2));
    return PrepareGather(c, axis, batch_dims);
  }
};

struct GatherNd {
  BadIndices policy = BadIndices::kRefuse;

  absl::Status Prepare(PrepareContext& c) const { return PrepareGatherNd(c, policy); }
};

}  // namespace

absl::Status PrepareGather(PrepareContext& c, int64_t axis, int64_t batch_dims) {
  const Shape& table = c.shape(0);
  const Shape& indices = c.shape(1);
  TENON_RETURN_IF_ERROR(CheckHasAxes("params", table));
  TENON_ASSIGN_OR_RETURN(const int indexed, NormalizeAxis(axis, table.rank()));
  const int64_t shared = batch_dims < 0 ? batch_dims + indices.rank() : batch_dims;
  if (shared < 0 || shared > indices.rank() || shared > indexed) {
    return InvalidArgument("batch_dims ", batch_dims, " does not fit indices ", indices,
                           " and axis ", indexed);
  }
  Shape output = table.Slice(0, indexed);
  for (int i = 0; i < indices.rank(); ++i) {
    if (i >= shared) {
      output.Append(indices[i]);
    } else if (MayBeEqual(table[i], indices[i])) {
      output[i] = MergeSizes(table[i], indices[i]);
    } else {
      return InvalidArgument("params ", table, " and indices ", indices, " differ on batch axis ",
                             i);
    }
  }
  for (int i = indexed + 1; i < table.rank(); ++i) output.Append(table[i]);
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();
  const Gather gather{.batches = table.Product(0, shared),
                      .tables = table.Product(shared, indexed),
                      .table_rows = table[indexed],
                      .row_bytes = SliceBytes(c, indexed + 1)};
  if (const Tensor* fixed = c.constant(1)) {
    if (auto runs = RunsKernel::For(*fixed, gather)) return c.Run(*std::move(runs));
  }
  return RunGather(c, RowFinder(c.input_type(1), indices.num_elements(), {table[indexed]}), gather);
}

absl::Status PrepareGatherNd(PrepareContext& c, BadIndices policy) {
  const Shape& table = c.shape(0);
  const Shape& indices = c.shape(1);
  TENON_RETURN_IF_ERROR(CheckHasAxes("params", table));
  TENON_RETURN_IF_ERROR(CheckHasAxes("indices", indices));
  if (!IsKnown(indices.back())) return absl::OkStatus();  // Nor is the result's rank.
  if (indices.back() > table.rank()) {
    return InvalidArgument("indices ", indices, " have more coordinates than params ", table);
  }
  const int depth = static_cast<int>(indices.back());
  Shape output = indices.Slice(0, indices.rank() - 1);
  const int64_t count = output.num_elements();
  if (count > 0 && table.num_elements() == 0) {
    return InvalidArgument("cannot pick from the empty params ", table);
  }
  output.Append(table.Slice(depth));
  c.SetOutput(0, std::move(output));
  if (!c.NeedsKernel()) return absl::OkStatus();
  return RunGather(c, RowFinder(c.input_type(1), count, table.Slice(0, depth), policy),
                   {.table_rows = table.Product(0, depth), .row_bytes = SliceBytes(c, depth)});
}

void RegisterGatherOps(OpRegistry& ops) {
  ops.Add("Gather", "T, index -> T(Tparams)", GatherV1).MovesElements();
  ops.Add("GatherV2", "T, Tindices, const index -> T(Tparams)", GatherV2{})
      .Where("Tindices", kGatherIndexTypes)
      .Attr("batch_dims", &GatherV2::batch_dims)
      .MovesElements();
  ops.Add("GatherNd", "T, Tindices -> T(Tparams)", GatherNd{})
      .Where("Tindices", kGatherIndexTypes)
      .Attr("bad_indices_policy", &GatherNd::policy, kBadIndicesPolicies);
}

}  // namespace tenon
