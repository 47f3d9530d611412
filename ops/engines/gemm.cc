#include "ops/engines/gemm.h"

#include <algorithm>

#include "ops/simd/gemm.h"

namespace tenon {
namespace {

// A block's rows share each load of B from a far cache, while their part of A stays in L2.
constexpr int64_t kMaxBlockRows = 96;

// With so many rows each, threads do better to split the rows than the columns: each then reads
// what it wrote in the layer before, and fetching all of B hides behind the arithmetic.
constexpr int64_t kMinRowsPerThread = 24;

constexpr double kLongNanos = 50'000;

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Where one of `parts` nearly equal parts of `total` starts.
int64_t StartOfPart(int64_t total, int64_t parts, int64_t part) {
  return total / parts * part + std::min(part, total % parts);
}

int64_t CountRowBlocks(int64_t m, int64_t panels, int threads) {
  if (m >= threads * kMinRowsPerThread) return CeilDiv(m, threads * kMaxBlockRows) * threads;
  if (panels >= threads || m < 2) return CeilDiv(m, kMaxBlockRows);
  return std::min<int64_t>(CeilDiv(m, 4), CeilDiv(threads, panels));
}

// One core does about 60 multiply-adds in a nanosecond, or loads 25 weights from L3. Weights count
// three times that, since threads that share them also have more L2 cache to keep them in.
double EstimateNanos(int64_t rows, int64_t k, int64_t columns) {
  const double weights = static_cast<double>(k + 1) * static_cast<double>(columns);
  return weights * std::max(static_cast<double>(rows) / 60, 1.0 / 8);
}

}  // namespace

void CopyMatrix(const float* source, int64_t rows, int64_t columns, int64_t row_stride,
                int64_t column_stride, float* to) {
  if (column_stride == 1) {
    for (int64_t i = 0; i < rows; ++i)
      std::copy_n(source + i * row_stride, columns, to + i * columns);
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
  row_blocks_ = CountRowBlocks(spec.m, panels_, threads);
  // Narrow tasks even out the threads' work. But each lists the nonzeros of its rows anew, and in a
  // short product, handing them out and moving their weights costs more than it saves.
  const bool narrow = !spec.skip_zeros && EstimateNanos(spec.m, spec.k, spec.n) > kLongNanos;
  column_blocks_ = narrow ? panels_ : std::min(panels_, CeilDiv(threads, row_blocks_));
  num_tasks_ = row_blocks_ * column_blocks_;
  nanos_per_task_ =
      EstimateNanos(CeilDiv(spec.m, row_blocks_), spec.k, CeilDiv(spec.n, column_blocks_));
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
