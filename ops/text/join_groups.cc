// Ops that join the strings which land in one place of their result.
#include <algorithm>
#include <string>

#include "ops/array/scatter.h"
#include "ops/engines/broadcast.h"
#include "ops/engines/broadcast_index.h"
#include "ops/engines/gather.h"
#include "ops/engines/pacer.h"
#include "ops/engines/scratch.h"
#include "ops/sizes.h"
#include "ops/text/text_ops.h"

namespace tenon {
namespace {

// `for_each(take)` calls `take(place, text)` for every part in order, and is called twice.
template <typename ForEach>
absl::Status JoinGroups(ComputeContext& c, const Shape& shape, std::string_view separator,
                        const ForEach& for_each) {
  TENON_ASSIGN_OR_RETURN(Tensor* const result, c.AllocateOutput(0, shape));
  const std::span<std::string_view> joined = result->mutable_values<std::string_view>();
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto next, room.Allocate(joined.size(), c.allocator()));
  std::ranges::fill(next, 0);
  Pacer pacer(c);
  // A separator follows each part, from the first that is not empty. Views leave out the last one.
  for_each([&](int64_t place, std::string_view text) {
    pacer.Spend(1, 10);
    if (next[place] == 0 && text.empty()) return;
    next[place] = AddSizes(next[place], std::ssize(text) + std::ssize(separator));
  });
  int64_t total = 0;
  for (const int64_t size : next) total = AddSizes(total, size);
  TENON_ASSIGN_OR_RETURN(char* const all, result->AllocateText(total, c.allocator()));
  for (int64_t i = 0, start = 0; i < std::ssize(joined); ++i) {
    joined[i] = {all + start, next[i] > 0 ? next[i] - separator.size() : 0};
    start += std::exchange(next[i], start);
  }
  for_each([&](int64_t place, std::string_view text) {
    pacer.Spend(1, 10);
    if (all + next[place] == joined[place].data() && text.empty()) return;
    next[place] =
        std::ranges::copy(separator, std::ranges::copy(text, all + next[place]).out).out - all;
  });
  return absl::OkStatus();
}

// Row i of `parts` goes to the row of the result that `finder` makes of index i.
absl::Status JoinRows(ComputeContext& c, const Shape& shape, std::string_view separator,
                      const Tensor& parts, int64_t width, const RowFinder& finder,
                      const Tensor& indices) {
  Scratch<int64_t> room;
  TENON_ASSIGN_OR_RETURN(const auto spare, room.Allocate(indices.num_elements(), c.allocator()));
  TENON_ASSIGN_OR_RETURN(const auto rows, finder.Find(indices.data(), spare.data()));
  return JoinGroups(c, shape, separator, [&](const auto& take) {
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      for (int64_t j = 0; rows[i] != kNoRow && j < width; ++j) {
        take(rows[i] * width + j, parts.data<std::string_view>()[i * width + j]);
      }
    }
  });
}

absl::Status AddStrings(ComputeContext& c) {
  Shape shape = c.input(0).shape();
  TENON_RETURN_IF_ERROR(BroadcastInto(shape, c.input(1).shape()));
  return JoinGroups(c, shape, "", [&](const auto& take) {
    for (const Tensor* operand : {&c.input(0), &c.input(1)}) {
      for (int64_t i = 0, count = shape.num_elements(); i < count; ++i) {
        take(i, operand->data<std::string_view>()[BroadcastIndex(operand->shape(), shape, i)]);
      }
    }
  });
}

struct ScatterStrings {
  BadIndices policy = BadIndices::kRefuse;

  absl::Status InferShapes(PrepareContext& c) const {
    TENON_ASSIGN_OR_RETURN(Shape shape, c.ReadShape(2));
    c.SetOutput(0, std::move(shape));
    return absl::OkStatus();
  }

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& indices = c.input(0);
    TENON_RETURN_IF_ERROR(CheckRank("shape", c.input(2).shape(), 1));
    const Shape shape(IntsOf(c.input(2)));
    if (!shape.IsValid()) return InvalidArgument("no tensor can have the shape ", shape);
    TENON_RETURN_IF_ERROR(CheckScatterNd(shape, indices.shape(), c.input(1).shape()));
    const ScatterNd scatter(DType::kString, shape, indices.dtype(), indices.shape(),
                            Update::kReplace, policy);
    return JoinRows(c, shape, "", c.input(1), scatter.row_elements, scatter.finder, indices);
  }
};

struct SegmentJoin {
  std::string separator;

  absl::Status Compute(ComputeContext& c) const {
    const Tensor& ids = c.input(1);
    TENON_RETURN_IF_ERROR(CheckRank("num_segments", c.input(2).shape(), 0));
    const int64_t segments = IntsOf(c.input(2))[0];
    if (segments < 0) return InvalidArgument("num_segments ", segments, " is negative");
    TENON_ASSIGN_OR_RETURN(Shape shape,
                           ShapeBehind("segment_ids", ids.shape(), c.input(0).shape()));
    const int64_t width = shape.num_elements();
    shape.Insert(0, segments);
    return JoinRows(c, shape, separator, c.input(0), width,
                    RowFinder(ids.dtype(), ids.num_elements(), {segments}), ids);
  }
};

}  // namespace

void RegisterGroupJoiningOps(OpRegistry& ops) {
  ops.Add("UnsortedSegmentJoin", "string, index, index -> string", SegmentJoin{})
      .Attr("separator", &SegmentJoin::separator);
  // Add and ScatterNd of strings. They make new text, which a planned op cannot.
  ops.Add("_AddStrings", "string, string -> string", AddStrings, InferBroadcast);
  ops.Add("_ScatterStrings", "Tindices, string, const Tindices -> string", ScatterStrings{})
      .Where("Tindices", kGatherIndexTypes)
      .Attr("bad_indices_policy", &ScatterStrings::policy, kBadIndicesPolicies);
}

}  // namespace tenon
