#include "ops/engines/reduce.h"

#include <algorithm>

#include "ops/axis.h"

namespace tenon {
namespace {

constexpr bool Contains(AxisSet axes, int axis) { return (axes >> axis & 1) != 0; }

// Reduces the middle axis of a float32 [outer, length, inner].
struct Pass {
  // Threads share out columns in whole cache lines, and few enough at a time to balance.
  static constexpr int64_t kColumnsEach = 256;

  void Run(const RunContext& io, const float* in, float* out, double nanos) const {
    if (is_innermost) {
      io.ParallelFor(
          outer, nanos * static_cast<double>(length), [&](int64_t begin, int64_t end, int) {
            loop({end - begin, length, out + begin, 1, {{in + begin * length, length, 1}}});
          });
      return;
    }
    const int64_t strips = (inner + kColumnsEach - 1) / kColumnsEach;
    const double nanos_each = nanos * static_cast<double>(length * std::min(inner, kColumnsEach));
    io.ParallelFor(outer * strips, nanos_each, [&](int64_t begin, int64_t end, int) {
      for (int64_t item = begin; item < end; ++item) {
        const int64_t slab = strips == 1 ? item : item / strips;
        const int64_t column = (item - slab * strips) * kColumnsEach;
        loop({length,
              std::min(kColumnsEach, inner - column),
              out + slab * inner + column,
              0,
              {{in + slab * length * inner + column, inner, 1}}});
      }
    });
  }

  BlockLoop loop;
  int64_t outer;
  int64_t length;
  int64_t inner;
  // Not the same as inner == 1: that axis may be the batch, whose size must not change the order.
  bool is_innermost;
  int64_t scratch_offset;  // Of its results, unless it is the last pass.
};

}  // namespace

Reduction::Reduction(const Shape& shape, AxisSet axes) {
  int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    const bool is_reduced = Contains(axes, axis);
    Axes& group = is_reduced ? reduced_ : kept_;
    if (axis + 1 < shape.rank() && Contains(axes, axis + 1) == is_reduced) {
      group.back().size *= shape[axis];
    } else {
      group.push_back({shape[axis], stride});
    }
    (is_reduced ? terms_ : results_) *= shape[axis];
    stride *= shape[axis];
  }
  if (kept_.empty()) kept_.push_back({1, 0});
  if (reduced_.empty()) reduced_.push_back({1, 0});
  if (terms_ > 0) runs_ = terms_ / run().size;
}

int64_t Reduction::Offset(const Axes& axes, size_t first, int64_t index) {
  int64_t offset = 0;
  const Axis* last = axes.data() + axes.size() - 1;
  for (const Axis* axis = axes.data() + first; axis < last; ++axis) {
    offset += index % axis->size * axis->stride;
    index /= axis->size;
  }
  return offset + index * last->stride;
}

absl::StatusOr<AxisSet> InferReduction(PrepareContext& c, bool keep_dims) {
  const Shape& shape = c.shape(0);
  if (shape.rank() > Shape::kMaxRank) return InvalidArgument(shape, " has too many axes");
  TENON_ASSIGN_OR_RETURN(const Ints listed, c.ReadInts(1));
  AxisSet axes = 0;
  for (const int64_t entry : listed) {
    TENON_ASSIGN_OR_RETURN(const int axis, NormalizeAxis(entry, shape.rank()));
    if (Contains(axes, axis)) return InvalidArgument("axis ", axis, " is listed twice");
    axes |= AxisSet{1} << axis;
  }
  Shape result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (!Contains(axes, axis)) {
      result.Append(shape[axis]);
    } else if (keep_dims) {
      result.Append(1);
    }
  }
  c.SetOutput(0, std::move(result));
  if (shape.IsFullyKnown()) c.SetFlops(static_cast<double>(shape.num_elements()));
  return axes;
}

absl::Status RunReduction(PrepareContext& c, AxisSet axes, ReduceLoop loop) {
  return c.Run([loop, reduction = Reduction(c.shape(0), axes)](const RunContext& io) {
    io.ParallelFor(
        reduction.results(), static_cast<double>(reduction.terms()),
        [&](int64_t begin, int64_t end, int) { loop(reduction, io.in(0), io.out(0), begin, end); });
  });
}

// One pass for each stretch of reduced axes, the innermost first.
absl::Status RunFloatReduction(PrepareContext& c, AxisSet axes, FloatFunction function) {
  const Shape& shape = c.shape(0);
  absl::InlinedVector<Pass, 2> passes;
  int64_t inner = 1;
  int64_t scratch = 0;
  for (int end = shape.rank(); end > 0;) {
    int begin = end;
    while (begin > 0 && Contains(axes, begin - 1)) --begin;
    if (begin == end) {
      inner *= shape[--end];
      continue;
    }
    if (!passes.empty()) scratch += passes.back().outer * passes.back().inner;
    const bool is_innermost = end == shape.rank();
    passes.push_back({is_innermost ? simd::RowLoop(function) : simd::ColumnLoop(function),
                      shape.Product(0, begin), shape.Product(begin, end), inner, is_innermost,
                      scratch});
    end = begin;
  }
  c.SetScratch(scratch * sizeof(float));
  return c.Run([passes, nanos = simd::InfoOf(function).nanos](const RunContext& io) {
    const float* in = io.in<float>(0);
    for (const Pass& pass : passes) {
      float* out =
          &pass == &passes.back() ? io.out<float>(0) : io.scratch<float>() + pass.scratch_offset;
      pass.Run(io, in, out, nanos);
      in = out;
    }
  });
}

}  // namespace tenon
