// Cuts a block of a matrix product into ranges of k and panels, for the tiles to compute.
#include "ops/simd/gemm.h"

#include <algorithm>

#include "ops/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/simd/gemm.cc"
#include "hwy/foreach_target.h"
// These come after it, to be read once for each target.
#include "hwy/highway.h"
#include "ops/simd/activation-inl.h"
#include "ops/simd/gemm_narrow-inl.h"
#include "ops/simd/gemm_sparse-inl.h"
#include "ops/simd/gemm_tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tenon::simd::HWY_NAMESPACE {
namespace {

// So many rows of a panel are 128 KB, which leaves room in any L2 cache for the next ones and A.
constexpr int64_t kDenseDepth = 512;
constexpr int64_t kStreamedDepth = 128;

// A range of k: some whole segments, or a part of one.
struct Range {
  RowsOfA a;
  int64_t begin;
  int64_t end;
};

// The size of the fewest equal parts, each at most `limit`, that make up `total`.
HWY_INLINE int64_t PartSize(int64_t total, int64_t limit, int64_t multiple) {
  if (total <= limit) return total;
  const int64_t parts = (total + limit - 1) / limit;
  return (total + parts * multiple - 1) / (parts * multiple) * multiple;
}

// Visits ranges of about `depth` elements and at most `max_segments` segments, in order.
template <typename Visit>
HWY_INLINE void ForEachRange(const RowsOfA& whole, int64_t depth, int64_t max_segments,
                             const Visit& visit) {
  const int64_t part = PartSize(whole.depth, depth, 8);
  const int64_t group = std::clamp<int64_t>(depth / whole.depth, 1, max_segments);
  for (int64_t segment = 0; segment < whole.segments; segment += group) {
    for (int64_t offset = 0; offset < whole.depth; offset += part) {
      RowsOfA a = whole;
      if (a.table != nullptr) a.table += segment;
      a.offset = offset;
      a.segments = std::min(group, whole.segments - segment);
      a.depth = std::min(part, whole.depth - offset);
      const int64_t begin = segment * whole.depth + offset;
      visit(Range{a, begin, begin + a.segments * a.depth});
    }
  }
}

// The rows of one panel of B, from some k on.
struct PanelRows {
  const float* first;
  int64_t stride;
};

HWY_INLINE PanelRows FindPanel(const GemmSpec& spec, const float* b, int64_t column, int64_t k) {
  if (spec.b_stride != GemmSpec::kPacked) return {b + k * spec.b_stride + column, spec.b_stride};
  const int64_t width = std::min(kPanelColumns, spec.n - column);
  return {b + column * spec.k + k * width, width};
}

// Adds a range's products to each panel of the block, through `multiply(strip, columns)`.
template <typename Multiply>
HWY_INLINE void ForEachPanel(const GemmSpec& spec, const GemmOperands& operands,
                             const GemmBlock& block, const Range& range, const Multiply& multiply) {
  const bool is_last = range.end == spec.k;
  const float* start = range.begin == 0 ? operands.residual : operands.c;
  const float* bias = is_last ? operands.bias : nullptr;
  const int64_t rows = block.row_end - block.row_begin;
  Strip strip;
  strip.a = range.a;
  strip.c_stride = spec.c_stride;
  strip.activation = is_last ? spec.activation : Activation::kNone;
  for (int64_t column = block.column_begin; column < block.column_end; column += kPanelColumns) {
    const PanelRows panel = FindPanel(spec, operands.b, column, range.begin);
    strip.b = strip.upcoming = strip.upcoming_end = panel.first;
    strip.upcoming_half = strip.upcoming_step = 0;
    strip.b_stride = panel.stride;
    strip.start = start == nullptr ? nullptr : start + column;
    strip.c = operands.c + column;
    strip.bias = bias == nullptr ? nullptr : bias + column;

    if (rows > kMaxTileRows && spec.b_stride == GemmSpec::kPacked) {
      // Past the block's end, the next panel is likely to be this thread's next task.
      const bool has_next_panel = column + kPanelColumns < block.column_end;
      const int64_t next_k = has_next_panel ? range.begin : is_last ? 0 : range.end;
      const int64_t next = has_next_panel || is_last ? column + kPanelColumns : block.column_begin;
      if (next < spec.n) {
        const PanelRows upcoming = FindPanel(spec, operands.b, next, next_k);
        strip.upcoming = upcoming.first;
        strip.upcoming_half =
            std::min(range.end - range.begin, spec.k - next_k) * upcoming.stride / 2;
        strip.upcoming_end = upcoming.first + strip.upcoming_half;
      }
    }

    const int columns = std::min(kPanelColumns, block.column_end - column);
    multiply(strip, columns);
    if (!TilesApply(strip.activation)) {
      ActivateRows(strip.activation, operands.c + block.row_begin * spec.c_stride + column, rows,
                   columns, spec.c_stride);
    }
  }
}

HWY_INLINE void AddDenseRange(const GemmSpec& spec, const GemmOperands& operands,
                              const GemmBlock& block, const Range& range) {
  ForEachPanel(spec, operands, block, range, [&](Strip& strip, int columns) HWY_ATTR {
    DensePanel(strip, columns, block.row_begin, block.row_end);
  });
}

// For a k that needs no cutting.
void MultiplyShallow(const GemmSpec& spec, const GemmOperands& operands, const GemmBlock& block) {
  if (block.row_begin == block.row_end) return;
  AddDenseRange(spec, operands, block, {WholeRows(spec, operands), 0, spec.k});
}

void MultiplyDeep(const GemmSpec& spec, const GemmOperands& operands, const GemmBlock& block) {
  // One tile uses each weight once, so there is nothing to keep in the cache.
  if (block.row_end - block.row_begin <= kTileRows[kFastestVectors]) {
    return MultiplyShallow(spec, operands, block);
  }
  const int64_t depth = spec.streams_b ? kStreamedDepth : kDenseDepth;
  ForEachRange(WholeRows(spec, operands), depth, depth,
               [&](const Range& range) HWY_ATTR { AddDenseRange(spec, operands, block, range); });
}

void MultiplySkippingZeros(const GemmSpec& spec, const GemmOperands& operands,
                           const GemmBlock& whole) {
  if constexpr (kCanSkipZeros) {
    const int64_t rows = whole.row_end - whole.row_begin;
    const bool is_lone_tile = rows <= kSparseTileRows;
    // Two-row tiles save too little for a few of them to repay filling the L1 cache.
    if (kSparseTileRows > 1 && !is_lone_tile && rows < 16)
      return MultiplyDeep(spec, operands, whole);
    Nonzeros nonzeros;
    const int64_t depth = is_lone_tile ? kLoneTileDepth : kSparseDepth;
    const int64_t height = PartSize(rows, kSparseRows, kSparseTileRows);
    for (GemmBlock block = whole; block.row_begin < whole.row_end; block.row_begin += height) {
      block.row_end = std::min(block.row_begin + height, whole.row_end);
      ForEachRange(WholeRows(spec, operands), depth, 1, [&](const Range& range) HWY_ATTR {
        const bool pays = nonzeros.List(range.a, block.row_begin, block.row_end);
        ForEachPanel(spec, operands, block, range, [&](Strip& strip, int columns) HWY_ATTR {
          if (pays) {
            SparsePanel(strip, nonzeros, columns, block.row_begin, block.row_end);
          } else {
            DensePanel(strip, columns, block.row_begin, block.row_end);
          }
        });
      });
    }
  } else {
    MultiplyDeep(spec, operands, whole);
  }
}

GemmKernel* FindKernel(const GemmSpec& spec) {
  const bool is_packed = spec.b_stride == GemmSpec::kPacked;
  if (spec.n == 1 && (is_packed || spec.b_stride == 1)) return &MultiplyByColumn;
  if (spec.split_narrow_sums && is_packed && spec.segments == 0 && spec.n <= kNarrowColumns) {
    return FindNarrowKernel(spec.n);
  }
  // Listing the nonzeros has to be paid for by enough columns, and each tile by enough depth.
  const int64_t segment_depth = spec.segments == 0 ? spec.k : spec.k / spec.segments;
  if (spec.skip_zeros && spec.n >= kPanelColumns && segment_depth >= 64) {
    return &MultiplySkippingZeros;
  }
  return spec.k <= (spec.streams_b ? kStreamedDepth : kDenseDepth) ? &MultiplyShallow
                                                                   : &MultiplyDeep;
}

}  // namespace
}  // namespace tenon::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tenon::simd {

GemmKernel* ChooseGemmKernel(const GemmSpec& spec) { return TENON_SIMD_CHOOSE(FindKernel)(spec); }

}  // namespace tenon::simd
#endif
