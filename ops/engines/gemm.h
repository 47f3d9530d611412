// The float32 matrix product under every matmul and convolution:
//
//   C = activation(residual + A B + bias)
//
// An element's sum starts from its residual and takes its products in order of k, whatever the
// tile, so its bits do not depend on the other rows or on the threads. (With one column, or with
// `split_narrow_sums`, the order is another, but just as fixed.)
#ifndef TENON_OPS_ENGINES_GEMM_H_
#define TENON_OPS_ENGINES_GEMM_H_

#include <cstdint>

#include "ops/engines/activation.h"
#include "tenon/op_context.h"

namespace tenon {

// A packed [k, n] matrix is its panels one after another. A panel is 64 columns (the last one, what
// is left) stored row by row. There is no padding, and .tnb files hold this layout.
inline constexpr int64_t kPanelColumns = 64;

// Packs the [k, n] matrix whose element (i, j) is `source[i * row_stride + j * column_stride]`.
void PackPanels(const float* source, int64_t k, int64_t n, int64_t row_stride,
                int64_t column_stride, float* packed);

// The same for a plain row-major copy.
void CopyMatrix(const float* source, int64_t rows, int64_t columns, int64_t row_stride,
                int64_t column_stride, float* to);

// A is [m, k], B is [k, n] and C is [m, n]. Strides count floats from one row to the next.
struct GemmSpec {
  static constexpr int64_t kPacked = -1;

  int64_t m = 0;
  int64_t k = 0;
  int64_t n = 0;
  int64_t a_stride = k;
  int64_t b_stride = kPacked;
  int64_t c_stride = n;  // The residual's too.
  // If not 0, each row of A is this many equal pieces, found through GemmOperands::a_segments.
  int64_t segments = 0;
  Activation activation = Activation::kNone;
  // Look for zeros in A, and skip them where that pays. B must be finite.
  bool skip_zeros = false;
  // B comes from memory, and few rows use it. It is taken in short ranges of k, so that only the
  // first tile has to wait for each.
  bool streams_b = false;
  // If B is narrow, sum in another fixed order that is much faster for one row, and a little slower
  // for many.
  bool split_narrow_sums = false;
};

struct GemmOperands {
  const float* a = nullptr;
  const float* const* a_segments = nullptr;  // [m, segments], in place of `a`.
  const float* b = nullptr;
  const float* bias = nullptr;      // [n], or null.
  const float* residual = nullptr;  // [m, n], or null. It may be `c`.
  float* c = nullptr;
};

// A part of C. Its first column is the first of a panel.
struct GemmBlock {
  int64_t row_begin;
  int64_t row_end;
  int64_t column_begin;
  int64_t column_end;
};

// A product of fixed sizes. Make it in Prepare, and copy it into the kernel. It needs no scratch.
class Gemm {
 public:
  // `threads` is how many may share one product.
  explicit Gemm(const GemmSpec& spec, int threads = 1);

  const GemmSpec& spec() const { return spec_; }

  // Computes all of C, on several threads if that pays.
  void Run(const Parallelism& parallelism, const GemmOperands& operands) const {
    parallelism.ParallelFor(num_tasks_, nanos_per_task_, [&](int64_t begin, int64_t end, int) {
      RunTasks(operands, begin, end);
    });
  }

  // For callers with a parallel loop of their own: the tasks together cover C.
  int64_t num_tasks() const { return num_tasks_; }
  double nanos_per_task() const { return nanos_per_task_; }
  void RunTasks(const GemmOperands& operands, int64_t begin, int64_t end) const {
    if (row_blocks_ == 1 && end - begin == num_tasks_) {
      RunRows(operands, spec_.m);
    } else {
      RunSomeTasks(operands, begin, end);
    }
  }

  // These work on the calling thread, and take any number of rows, whatever `m` is. They are
  // fastest when those rows of A fit in a part of the L2 cache.
  void RunBlock(const GemmOperands& operands, const GemmBlock& block) const {
    multiply_(spec_, operands, block);
  }
  void RunRows(const GemmOperands& operands, int64_t rows) const {
    RunBlock(operands, {0, rows, 0, spec_.n});
  }

 private:
  void RunSomeTasks(const GemmOperands& operands, int64_t begin, int64_t end) const;

  GemmSpec spec_;
  void (*multiply_)(const GemmSpec&, const GemmOperands&, const GemmBlock&);
  int64_t panels_ = 0;
  // C is cut into a grid of tasks, numbered row by row.
  int64_t row_blocks_ = 0;
  int64_t column_blocks_ = 0;
  int64_t num_tasks_ = 0;
  double nanos_per_task_ = 0;
};

}  // namespace tenon

#endif  // TENON_OPS_ENGINES_GEMM_H_
