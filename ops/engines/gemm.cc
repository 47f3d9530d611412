#include "ops/engines/gemm.h"

#include <algorithm>

#include "ops/engines/tiling.h"
#include "ops/simd/gemm.h"

namespace tenon {
namespace {

// A block's rows share each load of B from a far cache, while their part of A stays in L2.
constexpr int64_t kMaxBlockRows = 96;

// From here on, a thread that falls behind costs more than narrow tasks do.
constexpr double kLongNanos = 50'000;

// Where one of `parts` nearly equal parts of `total` starts. The larger ones come last, where the
// narrow panel is.
int64_t StartOfPart(int64_t total, int64_t parts, int64_t part) {
  return total / parts * part + std::max<int64_t>(part + total % parts - parts, 0);
}

// Threads that split the rows each fetch all of B, but read what they wrote in the layer before.
// Threads that split the columns pass A and C to each other, at several times the price.
bool ShouldSplitRows(const GemmSpec& spec, int threads) {
  constexpr int64_t kRowsOfATile = 6;
  constexpr double kPriceOfPassing = 8;
  const double passed = static_cast<double>(spec.m) * static_cast<double>(spec.k + spec.n);
  return spec.m >= threads * kRowsOfATile &&
         kPriceOfPassing * passed >= static_cast<double>(spec.k) * static_cast<double>(spec.n);
}

int64_t CountRowBlocks(const GemmSpec& spec, int64_t panels, int threads) {
  const int64_t m = spec.m;
  if (ShouldSplitRows(spec, threads)) return CeilDiv(m, threads * kMaxBlockRows) * threads;
  if (panels >= threads || m < 2) return CeilDiv(m, kMaxBlockRows);
  return std::min<int64_t>(CeilDiv(m, 4), CeilDiv(threads, panels));
}

// One core does about 60 multiply-adds in a nanosecond, or loads 25 weights from L3.
double EstimateNanos(const GemmSpec& spec) {
  const double weights = static_cast<double>(spec.k + 1) * static_cast<double>(spec.n);
  // Threads that share the weights have more L2 cache to keep them in, so that layers from about
  // 100 KB on gain from it, though their time alone would not repay the handoff.
  const double cache_gain = std::min(weights / 12, 2000.0);
  return std::max(weights * static_cast<double>(spec.m) / 60, weights / 25 + cache_gain);
}

}  // namespace

void CopyMatrix(const float* source, int64_t rows, int64_t columns, int64_t row_stride,
                int64_t column_stride, float* to) {
  if (column_stride == 1) {
    for (int64_t i = 0; i < rows; ++i) {
      std::copy_n(source + i * row_stride, columns, to + i * columns);
    }
  } else if (row_stride == 1) {
    simd::TransposeFloats(source, column_stride, columns, rows, to, columns);
  } else {
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) *to++ = source[i * row_stride + j * column_stride];
    }
  }
}

void PackPanels(const float* source, int64_t k, int64_t n, int64_t row_stride,
                int64_t column_stride, float* packed) {
  for (int64_t column = 0; column < n; column += kPanelColumns) {
    CopyMatrix(source + column * column_stride, k, std::min(kPanelColumns, n - column), row_stride,
               column_stride, packed + column * k);
  }
}

Gemm::Gemm(const GemmSpec& spec, int threads)
    : spec_(spec), multiply_(simd::ChooseGemmKernel(spec)) {
  if (spec.m == 0 || spec.n == 0) return;
  panels_ = CeilDiv(spec.n, kPanelColumns);
  row_blocks_ = CountRowBlocks(spec, panels_, threads);
  const double nanos = EstimateNanos(spec);
  // Narrow tasks even out the threads' work. But each lists the nonzeros of its rows anew, and in a
  // short product, handing them out and moving their weights costs more than it saves.
  const bool narrow = !spec.skip_zeros && nanos > kLongNanos;
  column_blocks_ = narrow ? panels_ : std::min(panels_, CeilDiv(threads, row_blocks_));
  num_tasks_ = row_blocks_ * column_blocks_;
  nanos_per_task_ = nanos / static_cast<double>(num_tasks_);
}

void Gemm::RunSomeTasks(const GemmOperands& operands, int64_t begin, int64_t end) const {
  if (begin == end) return;
  for (int64_t block = begin / column_blocks_; block * column_blocks_ < end; ++block) {
    const int64_t first = std::max<int64_t>(begin - block * column_blocks_, 0);
    const int64_t last = std::min(end - block * column_blocks_, column_blocks_);
    RunBlock(
        operands,
        {StartOfPart(spec_.m, row_blocks_, block), StartOfPart(spec_.m, row_blocks_, block + 1),
         StartOfPart(panels_, column_blocks_, first) * kPanelColumns,
         std::min(StartOfPart(panels_, column_blocks_, last) * kPanelColumns, spec_.n)});
  }
}

}  // namespace tenon
