// Reductions of chosen rows, segment by segment.
#include <algorithm>

#include "ops/engines/bag.h"
#include "ops/engines/gather.h"
#include "ops/engines/scratch.h"
#include "ops/operands.h"
#include "ops/sizes.h"
#include "ops/sparse/sparse_ops.h"

namespace tenon {
namespace {

// The operands are the data, the rows to take, their sorted segments, and maybe how many those are.
struct SparseSegment {
  Combiner combiner;

  static absl::Status Check(const Shape& data, const Shape& indices, const Shape& segments) {
    TENON_RETURN_IF_ERROR(CheckHasAxes("data", data));
    TENON_RETURN_IF_ERROR(CheckRank("indices", indices, 1));
    if (MayBeEqual(indices, segments)) return absl::OkStatus();
    return InvalidArgument("segment_ids ", segments, " must match indices ", indices);
  }

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(Check(c.shape(0), c.shape(1), c.shape(2)));
    Shape shape = c.shape(0);
    shape[0] = kUnknownSize;
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  static absl::StatusOr<int64_t> CountSegments(const ComputeContext& c) {
    const Tensor& segments = c.input(2);
    int64_t last = -1;
    for (int64_t i = 0; i < segments.num_elements(); ++i) {
      const int64_t segment = IndexAt(segments, i);
      if (segment < std::max<int64_t>(last, 0)) {
        return InvalidArgument("segment_ids[", i, "] = ", segment, " is negative or out of order");
      }
      last = segment;
    }
    if (c.num_inputs() == 3) return last < 0 ? 0 : AddSizes(last, 1);
    TENON_RETURN_IF_ERROR(CheckRank("num_segments", c.input(3).shape(), 0));
    const int64_t count = IndexAt(c.input(3), 0);
    if (count > last) return count;
    return InvalidArgument("num_segments is ", count, ", but must exceed ", last);
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& data = c.input(0);
    const Tensor& indices = c.input(1);
    const Tensor& segments = c.input(2);
    TENON_RETURN_IF_ERROR(Check(data.shape(), indices.shape(), segments.shape()));
    const int64_t entries = indices.num_elements();
    Shape shape = data.shape();
    TENON_ASSIGN_OR_RETURN(shape[0], CountSegments(c));
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, shape));

    Scratch<int64_t> room;
    TENON_ASSIGN_OR_RETURN(const auto spare, room.Allocate(entries + shape[0] + 1, c.allocator()));
    const RowFinder finder(indices.dtype(), entries, {data.shape()[0]});
    TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(indices.data(), spare.data()));
    const std::span<int64_t> starts = spare.subspan(entries);
    for (int64_t segment = 0, i = 0; segment < std::ssize(starts); ++segment) {
      starts[segment] = i;
      while (i < entries && IndexAt(segments, i) == segment) ++i;
    }
    Bags(data.dtype(), shape.Product(1, shape.rank()), combiner)
        .CombineAll(c, data.data(), rows, starts, result->mutable_data());
    return absl::OkStatus();
  }
};

}  // namespace

void RegisterSparseSegmentOps(OpRegistry& ops) {
  const auto add = [&](const std::string& name, Combiner combiner, TypeSet types) {
    ops.Add(name, "T, index, index -> T", SparseSegment{combiner}).Where("T", types);
    ops.Add(name + "WithNumSegments", "T, index, index, index -> T", SparseSegment{combiner})
        .Where("T", types);
  };
  add("SparseSegmentSum", Combiner::kSum, kRealTypes);
  add("SparseSegmentMean", Combiner::kMean, kFloatTypes);
  add("SparseSegmentSqrtN", Combiner::kSqrtN, kFloatTypes);
}

}  // namespace tenon
