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

int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t CountRowBlocks(int64_t m, int64_t panels, int threads) {
  if (m >= threads * kMinRowsPerThread) return CeilDiv(m, threads * kMaxBlockRows) * threads;
  if (panels >= threads || m < 2) return CeilDiv(m, kMaxBlockRows);
  return std::min<int64_t>(CeilDiv(m, 4), CeilDiv(threads, panels));
}

// One core does about 60 multiply-adds in a nanosecond, but loads only 25 weights from L2.
double EstimatePanelNanos(int64_t rows, int64_t k, int64_t columns) {
  const double weights = static_cast<double>(k + 1) * static_cast<double>(columns);
  return weights * std::max(static_cast<double>(rows) / 60, 1.0 / 25);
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
  panels_ = CeilDiv(spec.n, kPanelColumns);
  row_blocks_ = panels_ == 0 ? 0 : CountRowBlocks(spec.m, panels_, threads);
  num_tasks_ = row_blocks_ * panels_;
  nanos_per_task_ = num_tasks_ == 0 ? 0
                                    : EstimatePanelNanos(CeilDiv(spec.m, row_blocks_), spec.k,
                                                         CeilDiv(spec.n, panels_));
}

void Gemm::RunSomeTasks(const GemmOperands& operands, int64_t begin, int64_t end) const {
  if (begin == end) return;
  for (int64_t block = begin / panels_; block * panels_ < end; ++block) {
    const int64_t first = std::max<int64_t>(begin - block * panels_, 0);
    const int64_t last = std::min(end - block * panels_, panels_);
    RunBlock(operands, {RowOfBlock(block), RowOfBlock(block + 1), first * kPanelColumns,
                        std::min(last * kPanelColumns, spec_.n)});
  }
}

int64_t Gemm::RowOfBlock(int64_t block) const {
  return spec_.m / row_blocks_ * block + std::min(block, spec_.m % row_blocks_);
}

}  // namespace tenon
