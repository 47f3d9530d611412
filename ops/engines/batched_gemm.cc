#include "ops/engines/batched_gemm.h"

#include <utility>

#include "ops/engines/pacer.h"

namespace tenon {
namespace {

// With this many rows of A, packing a wide B repays itself in cache and TLB misses.
constexpr int64_t kRowsWorthPacking = 32;

int64_t RoundUpToLines(int64_t floats) { return (floats + 15) / 16 * 16; }

}  // namespace

ProductLayout JoinRows(ProductLayout layout) {
  while (!layout.batch.empty()) {
    const ProductLayout::BatchAxis axis = layout.batch.front();
    if (axis.stride.b != 0 || axis.stride.a != layout.m * layout.a_row ||
        axis.stride.c != layout.m * layout.c_row) {
      break;
    }
    layout.m *= axis.size;
    layout.batch.erase(layout.batch.begin());
  }
  return layout;
}

int64_t ProductLayout::count() const {
  int64_t count = 1;
  for (const BatchAxis& axis : batch) count *= axis.size;
  return count;
}

ProductLayout::Offsets ProductLayout::OffsetsOf(int64_t product) const {
  Offsets offsets;
  for (const BatchAxis& axis : batch) {
    int64_t index = product;
    product = 0;
    if (index >= axis.size) {
      product = index / axis.size;
      index %= axis.size;
    }
    offsets.a += index * axis.stride.a;
    offsets.b += index * axis.stride.b;
    offsets.c += index * axis.stride.c;
  }
  return offsets;
}

BatchedGemm::BatchedGemm(ProductLayout layout, int threads)
    : layout_(JoinRows(std::move(layout))),
      count_(layout_.count()),
      workers_(count_ >= threads ? threads : 1),
      copies_a_(layout_.a_column != 1 && layout_.k > 1),
      // A lone column is made contiguous, so that its sum has one order wherever it lies.
      packs_b_(layout_.n == 1 ? layout_.b_row != 1
                              : layout_.b_column != 1 || (layout_.m >= kRowsWorthPacking &&
                                                          layout_.b_row > kPanelColumns)),
      b_floats_(packs_b_ ? RoundUpToLines(layout_.k * layout_.n) : 0),
      scratch_floats_(b_floats_ + (copies_a_ ? RoundUpToLines(layout_.m * layout_.k) : 0)),
      gemm_(Spec(), workers_ > 1 ? 1 : threads) {}

GemmSpec BatchedGemm::Spec() const {
  return {.m = layout_.m,
          .k = layout_.k,
          .n = layout_.n,
          .a_stride = copies_a_ ? layout_.k : layout_.a_row,
          .b_stride = packs_b_ ? GemmSpec::kPacked : layout_.b_row,
          .c_stride = layout_.c_row};
}

GemmOperands BatchedGemm::Arrange(int64_t product, const float* a, const float* b, float* c,
                                  float* scratch) const {
  const ProductLayout& l = layout_;
  const ProductLayout::Offsets offsets = l.OffsetsOf(product);
  GemmOperands operands = {.a = a + offsets.a, .b = b + offsets.b, .c = c + offsets.c};
  if (packs_b_) {
    PackPanels(operands.b, l.k, l.n, l.b_row, l.b_column, scratch);
    operands.b = scratch;
  }
  if (copies_a_) {
    CopyMatrix(operands.a, l.m, l.k, l.a_row, l.a_column, scratch + b_floats_);
    operands.a = scratch + b_floats_;
  }
  return operands;
}

void BatchedGemm::Run(const Parallelism& parallelism, const float* a, const float* b, float* c,
                      float* scratch) const {
  if (workers_ == 1) {
    Pacer pacer(parallelism);
    for (int64_t i = 0; i < count_; ++i) {
      pacer.Spend(gemm_.num_tasks(), gemm_.nanos_per_task());
      gemm_.Run(parallelism, Arrange(i, a, b, c, scratch));
    }
    return;
  }
  const int64_t tasks = gemm_.num_tasks();
  const double nanos = gemm_.nanos_per_task() * static_cast<double>(tasks);
  parallelism.ParallelFor(count_, nanos, [&](int64_t begin, int64_t end, int worker) {
    Pacer pacer(parallelism);
    for (int64_t i = begin; i < end; ++i) {
      const GemmOperands operands = Arrange(i, a, b, c, scratch + worker * scratch_floats_);
      pacer.InPieces(tasks, gemm_.nanos_per_task(),
                     [&](int64_t first, int64_t last) { gemm_.RunTasks(operands, first, last); });
    }
  });
}

}  // namespace tenon
