#include "ops/engines/integer_gemm.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/engines/pacer.h"
#include "ops/simd/wide_vectors.h"

namespace tenon {
namespace {

constexpr int64_t kPanel = simd::kIntegerPanelColumns;
// A block's rows share each load of B from a far cache, while their part of A stays in L2.
constexpr int64_t kMaxBlockRows = 96;
// Of one core. A lone row does half as many.
constexpr double kProductsPerNano = 100;
// An element of A less such a zero point fits 16 bits.
constexpr int32_t kMaxPlainZero = 1 << 14;

uint8_t FlipOfWeights(DType dtype) { return dtype == DType::kUint8 ? 0x80 : 0; }

struct Matrix {
  const uint8_t* data;
  int64_t k;
  int64_t row_stride;
  int64_t column_stride;
  uint8_t flip;
};

// Packs the `count` columns from `first` on as a panel of `width` columns.
void PackPanel(const simd::IntegerKernels& kernels, const Matrix& b, int64_t first, int64_t count,
               int64_t width, int8_t* to) {
  const uint8_t* from = b.data + first * b.column_stride;
  if (count == kPanel && b.column_stride == 1) {
    return kernels.pack_panel(from, b.k, b.row_stride, b.flip, to);
  }
  if (count < width) std::fill_n(to, b.k * width, 0);
  const auto [data, k, row_stride, column_stride, flip] = b;
  for (int64_t row = 0; row + 1 < k; row += 2, from += 2 * row_stride) {
    for (int64_t j = 0; j < count; ++j) {
      to[row * width + 2 * j] = static_cast<int8_t>(from[j * column_stride] ^ flip);
      to[row * width + 2 * j + 1] =
          static_cast<int8_t>(from[j * column_stride + row_stride] ^ flip);
    }
  }
  for (int64_t j = 0; k % 2 == 1 && j < count; ++j) {
    to[(k - 1) * width + j] = static_cast<int8_t>(from[j * column_stride] ^ flip);
  }
}

// Pads a packed panel of `width` columns to a whole one.
void PadPanel(const int8_t* from, int64_t k, int64_t width, int8_t* to) {
  std::fill_n(to, k * kPanel, 0);
  for (int64_t row = 0; row < k; row += 2) {
    std::copy_n(from + row * width, std::min<int64_t>(2, k - row) * width, to + row * kPanel);
  }
}

}  // namespace

void PackIntegerPanels(DType dtype, const std::byte* source, int64_t k, int64_t n, int64_t groups,
                       std::byte* packed) {
  const simd::IntegerKernels kernels = simd::ChooseIntegerKernels();
  const Matrix matrix = {reinterpret_cast<const uint8_t*>(source), k, n, 1, FlipOfWeights(dtype)};
  const int64_t group_columns = n / groups;
  for (int64_t column = 0; column < n;) {
    const int64_t width = std::min(kPanel, group_columns - column % group_columns);
    PackPanel(kernels, matrix, column, width, width,
              reinterpret_cast<int8_t*>(packed) + column * k);
    column += width;
  }
}

// Some columns of one product, on one thread.
class IntegerGemm::Task {
 public:
  Task(const IntegerGemm& gemm, const Operands& operands, Interval columns, std::byte* scratch)
      : gemm_(gemm),
        spec_(gemm.spec_),
        operands_(operands),
        columns_(columns),
        a_(reinterpret_cast<int16_t*>(scratch)),
        b_zeros_(reinterpret_cast<uint32_t*>(scratch + gemm.a_bytes_)),
        spare_row_(reinterpret_cast<int32_t*>(scratch + gemm.a_bytes_ + gemm.row_bytes_)),
        staged_(reinterpret_cast<int8_t*>(scratch + gemm.a_bytes_ + 2 * gemm.row_bytes_)) {
    StagePanels();
    const ZeroPoints& zeros = operands.zeros;
    const uint32_t flip = FlipOfWeights(spec_.b_type);
    uint32_t any = 0;
    for (int64_t j = 0; j < columns.size(); ++j) {
      any |= b_zeros_[j] = zeros.b[(columns.begin + j) * zeros.b_step] - flip;
    }
    has_b_zeros_ = any != 0;
  }

  void Run(Pacer& pacer, int64_t product, Interval rows, RowReader read_row) const {
    const bool as_bytes = SuitsBytes(rows);
    if (as_bytes) {
      std::fill_n(a_, spec_.k, 1);
      Multiply(1, spare_row_);
    }
    for (int64_t first = rows.begin; first < rows.end; first += gemm_.block_rows_) {
      const Interval block = {first, std::min(first + gemm_.block_rows_, rows.end)};
      pacer.Spend(spec_.k * (columns_.size() + kPanel),
                  static_cast<double>(block.size()) / kProductsPerNano);
      as_bytes ? RunAsBytes(product, block, read_row) : RunBlock(product, block, read_row);
    }
  }

 private:
  void RunBlock(int64_t product, Interval rows, RowReader read_row) const {
    bool has_far_zeros = false;
    for (int64_t i = 0; i < rows.size(); ++i) {
      const int32_t zero = ZeroOf(rows.begin + i);
      has_far_zeros |= IsFar(zero);
      read_row(product, rows.begin + i, IsFar(zero) ? 0 : zero, a_ + i * gemm_.a_stride_);
    }
    Multiply(rows.size(), RowOfC(rows.begin));
    for (int64_t row = rows.begin; has_far_zeros && row < rows.end; ++row) {
      if (IsFar(ZeroOf(row))) ApplyFarZero(product, row, read_row);
    }
  }

  // What makes the elements of a row of A, and its padding, unsigned bytes if its zero is one.
  int64_t OffsetOf(int64_t row) const {
    return int64_t{ZeroOf(row)} + FlipToUnsigned(spec_.a_type);
  }

  bool SuitsBytes(Interval rows) const {
    constexpr int64_t kLeastRows = 8;  // They repay summing the columns of B.
    if (gemm_.multiply_bytes_ == nullptr || has_b_zeros_ || spec_.k % 4 != 0 ||
        rows.size() < kLeastRows) {
      return false;
    }
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      if (!std::in_range<uint8_t>(OffsetOf(row))) return false;
    }
    return true;
  }

  // The spare row has the sums of B's columns. The bytes go behind the first row of A's room.
  void RunAsBytes(int64_t product, Interval rows, RowReader read_row) const {
    const int64_t stride = gemm_.a_stride_;
    auto* bytes = reinterpret_cast<uint8_t*>(a_ + stride);
    int32_t offsets[kMaxBlockRows];
    for (int64_t i = 0; i < rows.size(); ++i) {
      offsets[i] = static_cast<int32_t>(OffsetOf(rows.begin + i));
      read_row(product, rows.begin + i, offsets[i] - FlipToUnsigned(spec_.a_type), a_);
      gemm_.kernels_.narrow(a_, spec_.k, static_cast<int16_t>(offsets[i]), bytes + i * stride);
    }
    const auto multiply = [&](Interval part, const int8_t* panels) {
      gemm_.multiply_bytes_({rows.size(), spec_.k, part.size(), bytes, stride, offsets, panels,
                             spare_row_ + part.begin, RowOfC(rows.begin) + part.begin,
                             spec_.c_row});
    };
    if (in_place_ > 0) multiply({0, in_place_}, PackedPanels());
    multiply({in_place_, columns_.size()}, staged_);
  }

  static bool IsFar(int32_t zero) { return zero < -kMaxPlainZero || zero > kMaxPlainZero; }
  int32_t ZeroOf(int64_t row) const { return operands_.zeros.a[row / operands_.zeros.rows_per_a]; }
  int32_t* RowOfC(int64_t row) const { return operands_.c + row * spec_.c_row + columns_.begin; }

  // The whole panels of a packed B are read where they lie.
  void StagePanels() {
    const int64_t k = spec_.k;
    if (spec_.b_is_packed) {
      in_place_ = columns_.size() / kPanel * kPanel;
      if (in_place_ == columns_.size()) return;
      return PadPanel(PackedPanels() + in_place_ * k, k, columns_.size() - in_place_, staged_);
    }
    // Where rows are adjacent, a few at a time stay in the cache for all the panels.
    const int64_t band = spec_.b_column == 1 ? 16 : k;
    for (int64_t row = 0; row < k; row += band) {
      const Matrix b = {reinterpret_cast<const uint8_t*>(operands_.b) + row * spec_.b_row,
                        std::min(band, k - row), spec_.b_row, spec_.b_column,
                        FlipOfWeights(spec_.b_type)};
      for (int64_t j = 0; j < columns_.size(); j += kPanel) {
        PackPanel(gemm_.kernels_, b, columns_.begin + j, std::min(kPanel, columns_.size() - j),
                  kPanel, staged_ + j * k + row * kPanel);
      }
    }
  }

  const int8_t* PackedPanels() const {
    return reinterpret_cast<const int8_t*>(operands_.b) + columns_.begin * spec_.k;
  }

  void Multiply(int64_t rows, int32_t* c) const {
    const int64_t stride = gemm_.a_stride_;
    if (in_place_ > 0) {
      gemm_.kernels_.multiply(
          {rows, spec_.k, in_place_, a_, stride, PackedPanels(), c, spec_.c_row});
    }
    gemm_.kernels_.multiply({rows, spec_.k, columns_.size() - in_place_, a_, stride, staged_,
                             c + in_place_, spec_.c_row});
    for (int64_t i = 0; has_b_zeros_ && i < rows; ++i) {
      simd::WithWideVectors([a = a_ + i * stride, sums = c + i * spec_.c_row, zeros = b_zeros_,
                             k = spec_.k, n = columns_.size()] {
        uint32_t total = 0;
        for (int64_t j = 0; j < k; ++j) total += a[j];
        for (int64_t j = 0; j < n; ++j) sums[j] = static_cast<int32_t>(sums[j] - total * zeros[j]);
      });
    }
  }

  // A row of C is linear in its zero point, so the products for 0 and 1 give that for any.
  void ApplyFarZero(int64_t product, int64_t row, RowReader read_row) const {
    read_row(product, row, 1, a_);
    Multiply(1, spare_row_);
    const uint32_t zero = ZeroOf(row);
    int32_t* sums = RowOfC(row);
    for (int64_t j = 0; j < columns_.size(); ++j) {
      const uint32_t at_zero = sums[j];
      sums[j] = static_cast<int32_t>(at_zero + zero * (spare_row_[j] - at_zero));
    }
  }

  const IntegerGemm& gemm_;
  const IntegerGemmSpec& spec_;
  Operands operands_;
  Interval columns_;
  int16_t* a_;
  uint32_t* b_zeros_;
  int32_t* spare_row_;
  int8_t* staged_;
  int64_t in_place_ = 0;  // Columns that are not staged.
  bool has_b_zeros_;
};

IntegerGemm::IntegerGemm(const IntegerGemmSpec& spec, int threads)
    : spec_(spec),
      kernels_(simd::ChooseIntegerKernels()),
      multiply_bytes_(simd::ChooseByteKernel()),
      workers_(threads),
      block_rows_(std::min(spec.m, kMaxBlockRows)),
      // An odd number of lines keeps the rows of a tile out of each other's cache sets.
      a_stride_((CeilDiv(2 * spec.k, kCacheLineBytes) | 1) * kCacheLineBytes / 2),
      a_bytes_(2 * block_rows_ * a_stride_),
      row_bytes_(RoundUp(4 * spec.n, kCacheLineBytes)),
      worker_bytes_(a_bytes_ + 2 * row_bytes_ +
                    RoundUp(spec.k * (spec.b_is_packed ? kPanel : RoundUp(spec.n, kPanel)),
                            kCacheLineBytes)) {
  // Each thread stages all of what it does not split, so it is the longer side that is split.
  const int64_t parts = CeilDiv(threads, spec.count);
  if (spec.m >= spec.n) {
    row_parts_ = std::min(parts, spec.m);
  } else {
    column_parts_ = std::min(parts, CeilDiv(spec.n, kPanel));
  }
}

void IntegerGemm::Run(const Parallelism& parallelism,
                      absl::FunctionRef<Operands(int64_t product)> operands_of, RowReader read_row,
                      std::byte* scratch) const {
  const int64_t parts = row_parts_ * column_parts_;

  const double nanos = static_cast<double>(spec_.m + 1) * static_cast<double>(spec_.k + 1) *
                       static_cast<double>(spec_.n + kPanel) / kProductsPerNano /
                       static_cast<double>(parts);
  parallelism.ParallelFor(spec_.count * parts, nanos, [&](int64_t task, int64_t end, int worker) {
    Pacer pacer(parallelism);
    for (; task < end; ++task) {
      const int64_t product = task / parts;
      const Interval panels =
          EvenPart(CeilDiv(spec_.n, kPanel), column_parts_, task % column_parts_);
      const Interval columns = {panels.begin * kPanel, std::min(panels.end * kPanel, spec_.n)};
      Task(*this, operands_of(product), columns, scratch + worker * worker_bytes_)
          .Run(pacer, product, EvenPart(spec_.m, row_parts_, task % row_parts_), read_row);
    }
  });
}

BatchedIntegerGemm::BatchedIntegerGemm(const ProductLayout& layout, DType a_type, DType b_type,
                                       bool b_is_packed, int threads)
    : layout_(JoinRows(layout)),
      gemm_({a_type, b_type, layout_.count(), layout_.m, layout_.k, layout_.n, layout_.b_row,
             layout_.b_column, b_is_packed, layout_.c_row},
            threads) {}

void BatchedIntegerGemm::Run(const Parallelism& parallelism, const std::byte* a, const std::byte* b,
                             const ZeroPoints& zeros, int32_t* c, std::byte* scratch) const {
  const auto operands_of = [&](int64_t product) {
    const ProductLayout::Offsets offsets = layout_.OffsetsOf(product);
    return IntegerGemm::Operands{b + offsets.b, zeros, c + offsets.c};
  };
  const auto read_row = [&](int64_t product, int64_t row, int zero, int16_t* to) {
    const std::byte* from = a + layout_.OffsetsOf(product).a + row * layout_.a_row;
    if (layout_.a_column == 1) return gemm_.Widen(from, layout_.k, zero, to);
    constexpr int64_t kChunk = 256;
    std::byte gathered[kChunk];
    for (int64_t first = 0; first < layout_.k; first += kChunk) {
      const int64_t count = std::min(kChunk, layout_.k - first);
      for (int64_t i = 0; i < count; ++i) gathered[i] = from[(first + i) * layout_.a_column];
      gemm_.Widen(gathered, count, zero, to + first);
    }
  };
  gemm_.Run(parallelism, operands_of, read_row, scratch);
}

}  // namespace tenon
