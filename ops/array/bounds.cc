// Ops that find where values belong in a sorted list.
#include <algorithm>
#include <limits>
#include <vector>

#include "ops/array/array_ops.h"
#include "ops/engines/binary_search.h"
#include "ops/sizes.h"

namespace tenon {
namespace {

template <Side kSide>
absl::Status PrepareBound(PrepareContext& c) {
  const Shape& sorted = c.shape(0);
  const Shape& values = c.shape(1);
  if (sorted.rank() != 2 || values.rank() != 2 || !MayBeEqual(sorted[0], values[0])) {
    return InvalidArgument("sorted_inputs ", sorted, " and values ", values,
                           " must be matrices with equally many rows");
  }
  if (sorted[1] > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("the rows of sorted_inputs ", sorted, " are too long");
  }
  c.SetOutput(0, values);
  if (!c.NeedsKernel()) return absl::OkStatus();
  return VisitType<kRealTypes>(c.input_type(0), [&]<typename T>() {
    return c.Run([length = sorted[1], width = values[1], count = values.num_elements(),
                  dtype = c.output_type(0)](const RunContext& io) {
      io.ParallelFor(count, SearchNanos(length), [&](int64_t begin, int64_t end, int) {
        for (int64_t row = begin / width; begin < end; begin = ++row * width) {
          FindPlaces<kSide>(
              std::span(io.in<T>(0) + row * length, length),
              std::span(io.in<T>(1) + begin, std::min(end, (row + 1) * width) - begin), dtype,
              io.out(0) + begin * SizeOf(dtype));
        }
      });
    });
  });
}

struct Bucketize {
  static constexpr TypeSet kTypes = kIndexTypes | TypeSet{DType::kFloat32, DType::kFloat64};

  std::vector<float> boundaries;

  absl::Status Init(InitContext&) {
    if (std::ranges::is_sorted(boundaries)) return absl::OkStatus();
    return InvalidArgument("boundaries ", ToString(boundaries), " are not sorted");
  }

  absl::Status Prepare(PrepareContext& c) const {
    c.SetOutput(0, c.shape(0));
    if (!c.NeedsKernel()) return absl::OkStatus();
    return VisitType<kTypes>(c.input_type(0), [&]<typename T>() {
      return c.Run([sorted = std::span(boundaries),
                    count = c.shape(0).num_elements()](const RunContext& io) {
        io.ParallelFor(
            count, SearchNanos(std::ssize(sorted)), [&](int64_t begin, int64_t end, int) {
              FindPlaces<Side::kAfter>(sorted, std::span(io.in<T>(0) + begin, end - begin),
                                       DType::kInt32, io.out(0) + begin * sizeof(int32_t));
            });
      });
    });
  }
};

}  // namespace

void RegisterBoundOps(OpRegistry& ops) {
  ops.Add("LowerBound", "T, T -> index(out_type=int32)", PrepareBound<Side::kBefore>)
      .Where("T", kRealTypes);
  ops.Add("UpperBound", "T, T -> index(out_type=int32)", PrepareBound<Side::kAfter>)
      .Where("T", kRealTypes);
  ops.Add("Bucketize", "T -> int32", Bucketize{})
      .Where("T", Bucketize::kTypes)
      .Attr("boundaries", &Bucketize::boundaries)
      .Required();
}

}  // namespace tenon
