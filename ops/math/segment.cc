// Reductions of the rows that have the same segment id.
#include <algorithm>
#include <string>

#include "ops/engines/element_math.h"
#include "ops/engines/gather.h"
#include "ops/engines/scratch.h"
#include "ops/engines/strided_copy.h"
#include "ops/math/math_ops.h"
#include "ops/operands.h"
#include "ops/simd/float_function.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

using simd::FloatFunction;

// Rows with a negative id are dropped, and an empty segment is what StartOf gives.
struct UnsortedSegments {
  Update update;

  absl::Status Prepare(PrepareContext& c) const {
    TENON_RETURN_IF_ERROR(CheckRank("num_segments", c.shape(2), 0));
    TENON_ASSIGN_OR_RETURN(Shape shape, ShapeBehind("segment_ids", c.shape(1), c.shape(0)));
    const Scatter scatter{c.input_type(0), shape.num_elements(), false, update};
    shape.Insert(0, kUnknownSize);
    c.SetOutput(0, shape);
    TENON_ASSIGN_OR_RETURN(shape[0], c.ReadInt(2));
    if (shape[0] < 0) return InvalidArgument("num_segments ", shape[0], " is negative");
    c.SetOutput(0, shape);
    if (!NeedsCheckingKernel(c) || scatter.row_elements == 0) return absl::OkStatus();

    const RowFinder finder(c.input_type(1), c.shape(1).num_elements(), {shape[0]},
                           BadIndices::kIgnoreNegative);
    c.SetScratch(finder.scratch_bytes());
    return c.Run([=, start = StartOf(update, scatter.dtype),
                  count = shape.num_elements()](const RunContext& io) -> absl::Status {
      TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(io.in(1), io.scratch<int64_t>()));
      FillElements(io, scatter.dtype, start.bytes, count, io.out(0));
      scatter.Run(io, io.in(0), rows, io.out(0));
      return absl::OkStatus();
    });
  }
};

absl::StatusOr<Shape> SortedSegmentsShape(const Shape& data, const Shape& ids) {
  TENON_RETURN_IF_ERROR(CheckRank("segment_ids", ids, 1));
  TENON_ASSIGN_OR_RETURN(Shape shape, ShapeBehind("segment_ids", ids, data));
  shape.Insert(0, kUnknownSize);
  return shape;
}

// The rows from `first` up to the next run's.
struct Run {
  int64_t segment;
  int64_t first;
};

// Checks the ids and lists their runs, with one more that marks the end.
template <typename Index>
absl::StatusOr<std::span<Run>> FindRuns(std::span<const Index> ids, Scratch<Run>& room,
                                        Allocator* allocator) {
  int64_t count = ids.empty() ? 0 : 1;
  int falls = !ids.empty() && ids[0] < 0;
  for (size_t i = 1; i < ids.size(); ++i) {
    count += ids[i] != ids[i - 1];
    falls |= ids[i] < ids[i - 1];
  }
  if (falls != 0) {
    const int64_t at = ids[0] < 0 ? 0 : std::ranges::is_sorted_until(ids) - ids.begin();
    return InvalidArgument("segment_ids must rise from 0, but fall to ", ids[at], " at entry ", at);
  }
  TENON_ASSIGN_OR_RETURN(const std::span<Run> runs, room.Allocate(count + 1, allocator));
  constexpr int64_t kLeap = 16;
  for (int64_t run = 0, at = 0; run < count; ++run) {
    const Index id = ids[at];
    runs[run] = {id, at};
    while (at + kLeap < std::ssize(ids) && ids[at + kLeap] == id) at += kLeap;
    while (at < std::ssize(ids) && ids[at] == id) ++at;
  }
  runs[count] = {count == 0 ? 0 : AddSizes(ids.back(), 1), std::ssize(ids)};
  return runs;
}

// Calls visit(segment, first row, rows) for each segment that has rows.
template <typename Visitor>
void ForEachRun(std::span<const Run> runs, const Visitor& visit) {
  for (size_t i = 0; i + 1 < runs.size(); ++i) {
    visit(runs[i].segment, runs[i].first, runs[i + 1].first - runs[i].first);
  }
}

void ReduceFloatRuns(FloatFunction function, const float* data, std::span<const Run> runs,
                     int64_t width, float* out) {
  const BlockLoop reduce = width == 1 ? simd::RowLoop(function) : simd::ColumnLoop(function);
  ForEachRun(runs, [&](int64_t segment, int64_t first, int64_t rows) {
    reduce({width == 1 ? 1 : rows,
            width == 1 ? rows : width,
            out + segment * width,
            width,
            {{data + first * width, width, 1}}});
  });
}

absl::Status DivideByCounts(std::span<const Run> runs, int64_t width, Tensor& sums) {
  return VisitType<kNumberTypes>(sums.dtype(), [&]<typename T>() {
    using Wide = std::conditional_t<std::signed_integral<T>, int64_t,
                                    std::conditional_t<std::integral<T>, uint64_t, ComputeType<T>>>;
    ForEachRun(runs, [&](int64_t segment, int64_t /*first*/, int64_t rows) {
      for (T& sum : sums.mutable_values<T>().subspan(segment * width, width)) {
        sum = static_cast<T>(static_cast<Wide>(sum) / static_cast<Wide>(rows));
      }
    });
    return absl::OkStatus();
  });
}

// The last id fixes the result's size. An empty segment is 1 in a product, and otherwise 0.
struct SortedSegments {
  Update update;
  FloatFunction function;

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape, SortedSegmentsShape(c.shape(0), c.shape(1)));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& data = c.input(0);
    const Tensor& given = c.input(1);
    TENON_ASSIGN_OR_RETURN(Shape shape, SortedSegmentsShape(data.shape(), given.shape()));
    Scratch<Run> room;
    TENON_ASSIGN_OR_RETURN(const std::span<Run> runs,
                           given.dtype() == DType::kInt32
                               ? FindRuns(given.values<int32_t>(), room, c.allocator())
                               : FindRuns(given.values<int64_t>(), room, c.allocator()));
    shape[0] = runs.back().segment;
    TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, shape));

    const DType dtype = data.dtype();
    const int64_t width = shape.Product(1, shape.rank());
    const bool is_extreme = update == Update::kMin || update == Update::kMax;
    FillElements(c, dtype, is_extreme ? kZeroElement : StartOf(update, dtype).bytes,
                 shape.num_elements(), result->mutable_data());
    if (width == 0) return absl::OkStatus();
    if (dtype == DType::kFloat32) {
      ReduceFloatRuns(function, data.data<float>(), runs, width, result->mutable_data<float>());
      return absl::OkStatus();
    }
    Scratch<int64_t> ids_room;
    TENON_ASSIGN_OR_RETURN(const auto ids, ids_room.Allocate(given.num_elements(), c.allocator()));
    for (int64_t i = 0; i < std::ssize(ids); ++i) ids[i] = IndexAt(given.dtype(), given.data(), i);
    // An extreme starts from one of the segment's own rows.
    if (is_extreme) Scatter{dtype, width}.Run(c, data.data(), ids, result->mutable_data());
    Scatter{dtype, width, false, update}.Run(c, data.data(), ids, result->mutable_data());
    return function == FloatFunction::kMean ? DivideByCounts(runs, width, *result)
                                            : absl::OkStatus();
  }
};

}  // namespace

void RegisterSegments(OpRegistry& ops) {
  for (const auto& [suffix, update] : {std::pair<std::string, Update>("Sum", Update::kAdd),
                                       {"Prod", Update::kMul},
                                       {"Min", Update::kMin},
                                       {"Max", Update::kMax}}) {
    const std::string name = "Segment" + suffix;
    const TypeSet types = TypesOf(update) - TypeSet{DType::kBool};
    ops.Add(name, "T, index -> T", SortedSegments{update, simd::FunctionNamed(suffix)})
        .Where("T", types);
    for (const std::string& counted : {"Unsorted" + name, name + "V2"}) {
      ops.Add(counted, "T, Tindices, const index -> T", UnsortedSegments{update})
          .Where("T", types)
          .Where("Tindices", kGatherIndexTypes);
    }
  }
  ops.Add("SegmentMean", "T, index -> T", SortedSegments{Update::kAdd, FloatFunction::kMean})
      .Where("T", kNumberTypes);
}

}  // namespace tenon
